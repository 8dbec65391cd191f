/* What every other header needs: linkage, limits, errors and the names of the main types. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The library exports what is declared between these two, and nothing else. */
#define GE_BEGIN_DECLS G_BEGIN_DECLS _Pragma("GCC visibility push(default)")
#define GE_END_DECLS _Pragma("GCC visibility pop") G_END_DECLS
#define GE_MUST_CHECK G_GNUC_WARN_UNUSED_RESULT

GE_BEGIN_DECLS

enum { GE_MAX_RANK = 8, GE_MAX_NESTING = 64 };

typedef struct GeBlock GeBlock;
typedef struct GeBuilder GeBuilder;
typedef struct GeEngine GeEngine;
typedef struct GeEnv GeEnv;
typedef struct GeGraph GeGraph;
typedef struct GeKernel GeKernel;
typedef struct GeNode GeNode;
typedef struct GeObserver GeObserver;
typedef struct GeOp GeOp;
typedef struct GePass GePass;
typedef struct GeTensor GeTensor;
typedef struct GeValue GeValue;

#define GE_ERROR (ge_error_quark())
GQuark ge_error_quark(void);

/* The numbers are stable. */
typedef enum GeErrorCode {
  GE_ERROR_ARGUMENT = 1,    /* a wrong option, input or output */
  GE_ERROR_GRAPH = 2,       /* a graph that is wired or configured wrongly */
  GE_ERROR_TYPE = 3,        /* element types or shapes that do not fit an op */
  GE_ERROR_NOT_FOUND = 4,   /* no such id or name */
  GE_ERROR_EXISTS = 5,      /* an id or name that is taken */
  GE_ERROR_UNSUPPORTED = 6, /* valid, but nothing here can run it */
  GE_ERROR_FILE = 7,        /* a file that cannot be read or written */
  GE_ERROR_FORMAT = 8,      /* a file whose contents are wrong */
  GE_ERROR_LIMIT = 9,       /* past a stated limit, or out of memory */
  GE_ERROR_RUN = 10,        /* a kernel refused its data */
  GE_ERROR_STATE = 11,      /* a variable that is not initialised, or a queue that is closed */
  GE_ERROR_END_OF_DATA = 12,
  GE_ERROR_CANCELLED = 13,
  GE_ERROR_DEADLINE = 14,
  GE_ERROR_STREAMS = 15,  /* a lost activation, a deadlock, or an edge that nothing orders */
  GE_ERROR_MISMATCH = 16, /* a pass changed the numbers */
} GeErrorCode;

/* Sets `error` and returns false, so that `return ge_fail(...)` ends a function. */
bool ge_fail(GError **error, GeErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

const char *ge_version(void);

GE_END_DECLS
