#include "formula.h"

#include "reduce.h"

typedef struct Assembler {
  Formula *formula;
  GHashTable *places; /* of values */
  int reads_left[MAX_REGISTERS];
} Assembler;

static bool is_float_or_bool(GeDtype dtype) {
  return dtype == GE_FLOAT32 || dtype == GE_BOOL;
}

const char *formula_refuse_function(const GeNode *node) {
  if (ge_node_op(node) == &ge_op_Cast) return refuse_unless_float(node);
  for (int port = 0; port < ge_node_input_count(node); port++) {
    if (!is_float_or_bool(ge_node_input_type(node, port)->dtype)) {
      return "it is not float32 or bool";
    }
  }
  return NULL;
}

bool formula_can_end_with(const GeNode *node) {
  Reduction reduction;
  if (!reduction_of(node, &reduction) || refuse_unless_float(node)) return false;
  int rank = ge_node_input_type(node, 0)->rank;
  return rank && ge_node_reduced_axes(node) == 1U << (rank - 1);
}

static void set_place(Assembler *assembler, const GeValue *value, int place) {
  g_hash_table_insert(assembler->places, (gpointer)value, GINT_TO_POINTER(place));
}

static int add_constant(Formula *formula, double number) {
  Constant constant = {0};
  for (int lane = 0; lane < MAX_LANES; lane++) constant.lanes[lane] = (float)number;
  g_array_append_val(formula->constants, constant);
  return -(int)formula->constants->len;
}

/* -1 if there is none. */
static int take_register(Assembler *assembler, const GeValue *value) {
  int index = 0;
  while (index < MAX_REGISTERS && assembler->reads_left[index]) index++;
  if (index == MAX_REGISTERS) return -1;
  for (const GeUse *use = ge_value_uses(value); use; use = use->next) {
    assembler->reads_left[index]++;
  }
  assembler->formula->registers = MAX(assembler->formula->registers, index + 1);
  return PLACE_REGISTERS + index;
}

static bool add_function(Assembler *assembler, const GeNode *node, bool is_last) {
  Formula *formula = assembler->formula;
  GeActivation parameters = ge_node_activation(node);
  Instruction instruction = {formula->routines ? formula->routines->functions[parameters.function]
                                               : NULL};
  int count = ge_node_input_count(node);
  for (int port = 0; port < count; port++) {
    int place = GPOINTER_TO_INT(g_hash_table_lookup(assembler->places, ge_node_input(node, port)));
    if (place == PLACE_OUT) return false; /* it reads from outside the chain */
    if (place >= PLACE_REGISTERS) assembler->reads_left[place - PLACE_REGISTERS]--;
    instruction.in[port] = place;
  }
  if (ge_node_attr(node, "alpha")->kind) {
    instruction.in[1] = add_constant(formula, parameters.alpha);
  }
  if (ge_node_attr(node, "beta")->kind) instruction.in[2] = add_constant(formula, parameters.beta);
  instruction.out = is_last ? PLACE_OUT : take_register(assembler, ge_node_output(node, 0));
  set_place(assembler, ge_node_output(node, 0), instruction.out);
  g_array_append_val(formula->instructions, instruction);
  return instruction.out >= 0;
}

static bool add_body(Assembler *assembler, const GeNode *chain) {
  Formula *formula = assembler->formula;
  const GeBlock *body = ge_node_block(chain, "body");
  const GeNode *last = ge_value_node(ge_node_input(ge_block_net_output(body), 0)),
               *reduction = NULL;
  if (formula_can_end_with(last)) {
    reduction = last;
    formula->reduces = reduction_of(last, &formula->reduction);
    formula->mean = ge_node_op(last) == &ge_op_ReduceMean;
    formula->keeps_axis = ge_node_attr(last, "keepdims")->i;
    last = ge_value_node(ge_node_input(last, 0));
  }
  int inputs = 0;
  GE_FOR_EACH_NODE(node, body) {
    const GeValue *value = ge_node_output(node, 0);
    double number;
    if (ge_node_op(node) == &ge_op_Data) {
      set_place(assembler, value, PLACE_INPUTS + inputs++);
    } else if (ge_value_scalar(value, &number)) {
      set_place(assembler, value, add_constant(formula, number));
    } else if (value && node != reduction &&
               (!ge_node_op(node)->function || formula_refuse_function(node) ||
                !add_function(assembler, node, node == last))) {
      return false;
    }
  }
  return ge_node_op(last)->function && inputs <= MAX_CHAIN_INPUTS;
}

Formula *formula_compile(const Routines *routines, const GeNode *node) {
  Formula *formula = g_new(Formula, 1);
  *formula = (Formula){routines, g_array_new(FALSE, FALSE, sizeof(Instruction)),
                       g_array_new(FALSE, FALSE, sizeof(Constant))};
  g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
  Assembler assembler = {formula, places};
  bool is_chain = ge_node_op(node) == &ge_op_Chain;
  for (int port = 0; !is_chain && port < ge_node_input_count(node); port++) {
    set_place(&assembler, ge_node_input(node, port), PLACE_INPUTS + port);
  }
  if (!(is_chain ? add_body(&assembler, node) : add_function(&assembler, node, true))) {
    formula_free(formula);
    return NULL;
  }
  for (guint i = 0; i < formula->constants->len; i++) {
    Constant *constant = &g_array_index(formula->constants, Constant, i);
    constant->span.data = constant->lanes;
  }
  return formula;
}

void formula_free(void *data) {
  Formula *formula = data;
  g_array_unref(formula->instructions);
  g_array_unref(formula->constants);
  g_free(formula);
}
