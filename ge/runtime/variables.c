#include "runtime/variables.h"

#include <string.h>

#include "graph/memory.h"

static size_t bytes_of(const Variable *variable) {
  return (size_t)ge_type_count(&variable->type) * ge_dtype_size(variable->type.dtype);
}

Variable *variable_find(Store *store, const char *name) {
  store_lock(store);
  Variable *variable = g_hash_table_lookup(store->variables, name);
  store_unlock(store);
  return variable;
}

static Variable *declare(Store *store, const char *name, const GeType *type, GError **error) {
  int64_t count = ge_type_count(type);
  if (count < 0 || count > MEMORY_LIMIT) {
    ge_fail(error, count < 0 ? GE_ERROR_TYPE : GE_ERROR_LIMIT, "variable '%s' %s", name,
            count < 0 ? "needs a constant shape" : "is too large");
    return NULL;
  }
  store_lock(store);
  Variable *variable = g_hash_table_lookup(store->variables, name);
  if (!variable) {
    variable = g_memdup2(&(Variable){g_strdup(name), *type}, sizeof *variable);
    g_hash_table_insert(store->variables, variable->name, variable);
  }
  store_unlock(store);
  if (ge_type_equal(&variable->type, type)) return variable;
  g_autofree char *own = ge_type_to_text(&variable->type, NULL);
  g_autofree char *given = ge_type_to_text(type, NULL);
  ge_fail(error, GE_ERROR_TYPE, "variable '%s' is %s in this session, not %s", name, own, given);
  return NULL;
}

bool ge_pass_variable_type(const GePassContext *context, const char *name, GeType *type) {
  const Variable *variable = variable_find(context->store, name);
  if (variable) *type = variable->type;
  return variable;
}

bool ge_pass_declare_variable(GePassContext *context, const char *name, const GeType *type,
                              GError **error) {
  return declare(context->store, name, type, error);
}

static void variable_free(G_GNUC_UNUSED gpointer name, gpointer data,
                          G_GNUC_UNUSED gpointer unused) {
  Variable *variable = data;
  space_free(variable->space, variable->data);
  g_free(variable->name);
  g_free(variable);
}

void variables_free(Store *store) {
  g_hash_table_foreach(store->variables, variable_free, NULL);
}

/* Nothing else holds it, or it is there already. */
static bool bring(Variable *variable, Space space, GError **error) {
  if (variable->data && variable->space.engine == space.engine) return true;
  void *data = space_alloc(space, (int64_t)bytes_of(variable), error);
  if (!data) return false;
  if (!variable->initialised && !space.engine) memset(data, 0, bytes_of(variable));
  if (variable->initialised &&
      !space_copy(space, data, variable->space, variable->data, bytes_of(variable), error)) {
    space_free(space, data);
    return false;
  }
  space_free(variable->space, variable->data);
  variable->space = space;
  variable->data = data;
  return true;
}

/* A run that only reads gives way to writers that are waiting, so that they cannot starve. */
static bool can_take(const Hold *hold, bool gives_way) {
  const Variable *variable = hold->variable;
  bool alone = hold->writes || variable->space.engine != hold->space.engine;
  return !variable->has_writer && !variable->waiting_lookers && !(alone && variable->readers) &&
         !(gives_way && variable->waiting_writers);
}

static bool wait_to_take(Store *store, const Hold *holds, int count, Control *control,
                         GError **error) {
  bool only_reads = true, fine = true;
  for (int i = 0; i < count; i++) {
    only_reads &= !holds[i].writes;
    holds[i].variable->waiting_writers += holds[i].writes;
  }
  for (int free = 0; fine && free < count;) {
    if (can_take(&holds[free++], only_reads)) continue;
    fine = store_wait(store, control, error);
    free = 0;
  }
  for (int i = 0; i < count; i++) holds[i].variable->waiting_writers -= holds[i].writes;
  return fine;
}

bool variables_hold(Store *store, const Hold *holds, int count, Control *control, GError **error) {
  if (!count) return true;
  store_lock(store);
  bool held = wait_to_take(store, holds, count, control, error);
  for (int i = 0; held && i < count; i++) {
    held = bring(holds[i].variable, holds[i].space, error);
    if (!held) g_prefix_error(error, "variable '%s': ", holds[i].variable->name);
  }
  for (int i = 0; held && i < count; i++) {
    holds[i].variable->has_writer = holds[i].writes;
    holds[i].variable->readers += !holds[i].writes;
  }
  if (!held) store_announce(store);
  store_unlock(store);
  return held;
}

void variables_release(Store *store, const Hold *holds, int count) {
  if (!count) return;
  store_lock(store);
  for (int i = 0; i < count; i++) {
    holds[i].variable->has_writer = false;
    holds[i].variable->readers -= !holds[i].writes;
  }
  store_announce(store);
  store_unlock(store);
}

void variables_set_waiting(const Hold *holds, int count, bool waiting) {
  for (int i = 0; i < count; i++) holds[i].variable->writer_is_waiting = waiting && holds[i].writes;
}

bool variable_set(Store *store, const char *name, const GeTensor *contents, bool only_new,
                  GError **error) {
  Variable *variable = declare(store, name, ge_tensor_type(contents), error);
  if (!variable) return false;
  store_lock(store);
  bool kept = only_new && (variable->has_writer || variable->initialised);
  bool set = kept || (wait_to_take(store, &(Hold){variable, .writes = true}, 1, NULL, error) &&
                      bring(variable, variable->space, error) &&
                      space_copy(variable->space, variable->data, (Space){0},
                                 ge_tensor_data(contents), bytes_of(variable), error));
  if (set && !kept) variable->initialised = true;
  store_announce(store);
  store_unlock(store);
  return set;
}

GeTensor *variable_get(Store *store, const char *name, GError **error) {
  Variable *variable = variable_find(store, name);
  if (!variable) {
    ge_fail(error, GE_ERROR_NOT_FOUND, "the session has no variable '%s'", name);
    return NULL;
  }
  g_autoptr(GeTensor) copy = ge_tensor_new(&variable->type, error);
  if (!copy) return NULL;
  store_lock(store);
  variable->waiting_lookers++;
  while (variable->has_writer && !variable->writer_is_waiting) store_wait(store, NULL, NULL);
  variable->waiting_lookers--;
  bool copied = variable->initialised
                    ? space_copy((Space){0}, ge_tensor_data(copy), variable->space, variable->data,
                                 bytes_of(variable), error)
                    : ge_fail(error, GE_ERROR_STATE, "variable '%s' is not initialised", name);
  store_announce(store);
  store_unlock(store);
  return copied ? g_steal_pointer(&copy) : NULL;
}

static int compare_names(gconstpointer a, gconstpointer b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

char **variable_names(Store *store) {
  store_lock(store);
  guint count;
  g_autofree gpointer *keys = g_hash_table_get_keys_as_array(store->variables, &count);
  store_unlock(store);
  qsort(keys, count, sizeof *keys, compare_names);
  return g_strdupv((char **)keys);
}

bool variables_copy(Store *from, Store *to, GError **error) {
  g_auto(GStrv) names = variable_names(from);
  for (char **name = names; *name; name++) {
    g_autoptr(GeTensor) contents = variable_get(from, *name, NULL);
    if (contents ? !variable_set(to, *name, contents, false, error)
                 : !declare(to, *name, &variable_find(from, *name)->type, error)) {
      return false;
    }
  }
  return true;
}
