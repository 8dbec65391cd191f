/* An element-wise node, or the body of a Chain, as a list of vector loops. */
#pragma once

#include "kernel.h"

enum { MAX_CHAIN_INPUTS = 32, MAX_REGISTERS = 24 };

/* A place is one of these, or ~k for constant k. */
enum {
  PLACE_OUT,
  PLACE_INPUTS,
  PLACE_REGISTERS = PLACE_INPUTS + MAX_CHAIN_INPUTS,
  PLACES = PLACE_REGISTERS + MAX_REGISTERS
};

typedef struct Instruction {
  SpanFunc function;
  int out, in[3];
} Instruction;

typedef struct Constant {
  Span span;
  float lanes[MAX_LANES];
} Constant;

typedef struct Formula {
  const Routines *routines;
  GArray *instructions, *constants;
  int registers;
  bool reduces, mean; /* whether the result is then reduced along its last axis */
  bool keeps_axis;
  Reduction reduction;
} Formula;

/* Why an element-wise node cannot be an instruction, or NULL. */
const char *formula_refuse_function(const GeNode *node);
/* Whether a node is a reduction that can end a chain. */
bool formula_can_end_with(const GeNode *node);

/* NULL if the node is not one that a formula can express. `routines` may be NULL, to ask that. */
Formula *formula_compile(const Routines *routines, const GeNode *node);
void formula_free(void *formula);
