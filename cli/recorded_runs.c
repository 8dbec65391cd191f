#include "recorded_runs.h"

#include <json.h>

#include "model.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

static const char runs_file[] = "runs.json";

bool has_recorded_runs(const char *folder) {
  g_autofree char *path = g_build_filename(folder, runs_file, NULL);
  return g_file_test(path, G_FILE_TEST_EXISTS);
}

static json_object *member(const json_object *object, const char *key, json_type type,
                           GError **error) {
  json_object *value = json_object_object_get(object, key);
  if (json_object_is_type(value, type)) return value;
  ge_fail(error, GE_ERROR_FORMAT, "expected '%s' to be a JSON %s", key, json_type_to_name(type));
  return NULL;
}

static GeTensor *read_tensor(const json_object *object, GError **error) {
  json_object *dtype = member(object, "dtype", json_type_string, error);
  json_object *shape = dtype ? member(object, "shape", json_type_array, error) : NULL;
  json_object *values = shape ? member(object, "values", json_type_array, error) : NULL;
  if (!values) return NULL;
  GeType type = {.rank = (int)json_object_array_length(shape)};
  for (int axis = 0; axis < MIN(type.rank, GE_MAX_RANK); axis++) {
    type.dims[axis] = ge_size_of(json_object_get_int64(json_object_array_get_idx(shape, axis)));
  }
  if (!ge_dtype_from_name(json_object_get_string(dtype), &type.dtype) ||
      ge_type_count(&type) != (int64_t)json_object_array_length(values)) {
    ge_fail(error, GE_ERROR_FORMAT, "its dtype, shape and values do not make a tensor");
    return NULL;
  }
  GeTensor *tensor = ge_tensor_new(&type, error);
  for (int64_t i = 0; tensor && i < ge_tensor_count(tensor); i++) {
    json_object *value = json_object_array_get_idx(values, i);
    void *element = (char *)ge_tensor_data(tensor) + i * ge_dtype_size(type.dtype);
    if (ge_dtype_class(type.dtype) == GE_REAL) {
      ge_store_real(type.dtype, element, json_object_get_double(value));
    } else {
      ge_store_int(type.dtype, element, json_object_get_int64(value));
    }
  }
  return tensor;
}

typedef struct NamedTensors {
  GPtrArray *names; /* ends in NULL, and borrows from the JSON */
  GPtrArray *tensors;
} NamedTensors;

static void named_tensors_clear(NamedTensors *list) {
  g_clear_pointer(&list->names, g_ptr_array_unref);
  g_clear_pointer(&list->tensors, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NamedTensors, named_tensors_clear)

static bool read_tensors(const json_object *run, const char *key, NamedTensors *list,
                         GError **error) {
  json_object *object = member(run, key, json_type_object, error);
  if (!object) return false;
  list->names = g_ptr_array_new();
  list->tensors = g_ptr_array_new_with_free_func((GDestroyNotify)ge_tensor_unref);
  json_object_iter entry;
  json_object_object_foreachC(object, entry) {
    GeTensor *tensor = read_tensor(entry.val, error);
    if (!tensor) {
      g_prefix_error(error, "'%s': ", entry.key);
      return false;
    }
    g_ptr_array_add(list->names, entry.key);
    g_ptr_array_add(list->tensors, tensor);
  }
  g_ptr_array_add(list->names, NULL);
  return true;
}

static GeGraph *select_for_run(const GeGraph *graph, const json_object *run,
                               const NamedTensors *fed, const NamedTensors *fetched,
                               GError **error) {
  json_object *list = member(run, "targets", json_type_array, error);
  if (!list) return NULL;
  g_autofree const char **targets = g_new0(const char *, json_object_array_length(list) + 1);
  for (size_t i = 0; i < json_object_array_length(list); i++) {
    targets[i] = json_object_get_string(json_object_array_get_idx(list, i));
  }
  g_autofree GeFeed *feeds = g_new(GeFeed, fed->tensors->len);
  for (guint i = 0; i < fed->tensors->len; i++) {
    feeds[i] = (GeFeed){fed->names->pdata[i], fed->tensors->pdata[i]};
  }
  return ge_graph_select(graph, feeds, (int)fed->tensors->len,
                         (const char *const *)fetched->names->pdata, targets, error);
}

typedef struct Replay {
  const GeGraph *graph;
  GeSession *session;
  GHashTable *models; /* by their graphs' text, so that runs of one kind share a compilation */
  Tolerance tolerance;
} Replay;

/* Takes over the graph. */
static Model *find_model(const Replay *replay, GeGraph *selection, GError **error) {
  g_autofree char *text = ge_graph_to_text(selection);
  Model *model = g_hash_table_lookup(replay->models, text);
  if (model) {
    ge_graph_free(selection);
    return model;
  }
  model = model_new(replay->session, g_hash_table_size(replay->models), selection, error);
  if (model) g_hash_table_insert(replay->models, g_steal_pointer(&text), model);
  return model;
}

static bool check_run(const Replay *replay, const json_object *run, GError **error) {
  g_auto(NamedTensors) fed = {0};
  g_auto(NamedTensors) fetched = {0};
  if (!read_tensors(run, "feeds", &fed, error) || !read_tensors(run, "fetches", &fetched, error)) {
    return false;
  }
  GeGraph *selection = select_for_run(replay->graph, run, &fed, &fetched, error);
  Model *model = selection ? find_model(replay, selection, error) : NULL;
  if (!model) return false;
  model_reset(model);
  for (guint i = 0; i < fed.tensors->len; i++) {
    if (!model_feed(model, &model->inputs[i], ge_tensor_ref(fed.tensors->pdata[i]), error)) {
      return false;
    }
  }
  bool agrees = model_run(model, error);
  for (int i = 0; agrees && i < model->output_count; i++) {
    agrees = compare_output(model->output_names[i], model->outputs[i], fetched.tensors->pdata[i],
                            replay->tolerance, error);
  }
  return agrees;
}

bool check_recorded_runs(const GeEnv *env, GeSession *session, const char *folder,
                         Tolerance tolerance, GError **error) {
  g_autofree char *graph_path = g_build_filename(folder, "graph.pb", NULL);
  g_autofree char *runs_path = g_build_filename(folder, runs_file, NULL);
  g_autofree char *text = NULL;
  if (!g_file_get_contents(runs_path, &text, NULL, error)) return false;
  g_autoptr(json_object) runs = json_tokener_parse(text);
  if (!json_object_is_type(runs, json_type_array) || json_object_array_length(runs) == 0) {
    return ge_fail(error, GE_ERROR_FORMAT, "%s is not a JSON list of runs", runs_file);
  }
  g_autoptr(GeGraph) graph = ge_graph_load(env, graph_path, error);
  if (!graph) return false;

  g_autoptr(GHashTable) models =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)model_free);
  Replay replay = {graph, session, models, tolerance};
  for (size_t i = 0; i < json_object_array_length(runs); i++) {
    if (check_run(&replay, json_object_array_get_idx(runs, i), error)) continue;
    g_prefix_error(error, "run %zu: ", i);
    return false;
  }
  return true;
}
