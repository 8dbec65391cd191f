#include "log.h"

#include <pthread.h>

enum {
  COPIES = GE_CALL_UPLOAD | GE_CALL_DOWNLOAD | GE_CALL_COPY,
  CAN_FAIL = GE_CALL_OPEN | GE_CALL_COMPILE | GE_CALL_ALLOCATE | COPIES | GE_CALL_LAUNCH,
};

/* By the bit of the kind. */
static const char *const verbs[] = {"open",    "close",    "claim",    "refuse",
                                    "lay out", "compile",  "allocate", "release",
                                    "upload",  "download", "copy",     "launch"};
G_STATIC_ASSERT((1 << G_N_ELEMENTS(verbs)) - 1 == GE_CALL_ANY);

struct Log {
  pthread_mutex_t lock;
  GArray *calls;
  GStringChunk *strings;
  GeFakeFault fault;
  int64_t counted; /* towards the fault */
};

Log *log_new(void) {
  Log *log = g_new(Log, 1);
  *log = (Log){PTHREAD_MUTEX_INITIALIZER, g_array_new(FALSE, FALSE, sizeof(GeFakeCall)),
               g_string_chunk_new(1024)};
  return log;
}

void log_free(Log *log) {
  g_array_unref(log->calls);
  g_string_chunk_free(log->strings);
  g_free(log);
}

static bool fault_strikes(Log *log, const GeFakeCall *call) {
  const GeFakeFault *fault = &log->fault;
  unsigned kinds = CAN_FAIL & (fault->kinds ? fault->kinds : GE_CALL_ANY);
  if (fault->call <= 0 || !(call->kind & kinds)) return false;
  if (fault->engine && !g_str_equal(fault->engine, call->engine)) return false;
  log->counted++;
  return fault->persists ? log->counted >= fault->call : log->counted == fault->call;
}

bool log_call(Log *log, GeFakeCall call, GError **error) {
  const char *verb = verbs[g_bit_nth_lsf(call.kind, -1)];
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "%s: %s", call.engine, verb);
  if (call.nodes) g_string_append_printf(text, " %s", call.nodes);
  if (call.bytes) g_string_append_printf(text, " %zu bytes", call.bytes);

  pthread_mutex_lock(&log->lock);
  call.nodes = g_string_chunk_insert_const(log->strings, call.nodes ? call.nodes : "");
  call.text = g_string_chunk_insert_const(log->strings, text->str);
  call.faulted = fault_strikes(log, &call);
  g_array_append_val(log->calls, call);
  pthread_mutex_unlock(&log->lock);
  return !call.faulted ||
         ge_fail(error, call.kind == GE_CALL_ALLOCATE ? GE_ERROR_LIMIT : GE_ERROR_RUN,
                 "injected fault in \"%s\"", call.text);
}

GArray *log_calls(Log *log, unsigned kinds) {
  GArray *chosen = g_array_new(FALSE, FALSE, sizeof(GeFakeCall));
  pthread_mutex_lock(&log->lock);
  for (guint i = 0; i < log->calls->len; i++) {
    const GeFakeCall *call = &g_array_index(log->calls, GeFakeCall, i);
    if (call->kind & kinds) g_array_append_vals(chosen, call, 1);
  }
  pthread_mutex_unlock(&log->lock);
  return chosen;
}

void log_clear(Log *log) {
  pthread_mutex_lock(&log->lock);
  g_array_set_size(log->calls, 0);
  pthread_mutex_unlock(&log->lock);
}

void log_set_fault(Log *log, const GeFakeFault *fault) {
  pthread_mutex_lock(&log->lock);
  log->fault = *fault;
  if (fault->engine) log->fault.engine = g_string_chunk_insert_const(log->strings, fault->engine);
  log->counted = 0;
  pthread_mutex_unlock(&log->lock);
}
