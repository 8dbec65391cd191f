/* The files of a JSON graph: the text, and beside it the weights.
 *
 * The weights' file is named after its contents. It is written first, and the one that it
 * supersedes is removed last, so the text on disk names the right weights at every moment. */
#include "formats/json_graph.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <xxhash.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define WEIGHTS_SUFFIX ".safetensors"
enum { HASH_DIGITS = 32 };

static bool starts_as_object(GeSlice text) {
  size_t first = 0;
  while (first < text.size && g_ascii_isspace(text.data[first])) first++;
  return first < text.size && text.data[first] == '{';
}

static GeJson *parse_file(const char *path, GError **error) {
  g_autoptr(GBytes) file = ge_file_map(path, error);
  if (!file) return NULL;
  GeSlice text = ge_slice_of(file);
  if (ge_slice_starts_with(text, BYTE_ORDER_MARK)) {
    text = (GeSlice){text.data + strlen(BYTE_ORDER_MARK), text.size - strlen(BYTE_ORDER_MARK)};
  }
  if (starts_as_object(text)) return ge_json_parse(text, error);
  ge_file_refuse(text, "a JSON graph, which is UTF-8 and starts with '{'", error);
  return NULL;
}

/* The version comes before the keys, of which a newer file may have more. */
static bool check_header(GeJson *document, GError **error) {
  if (g_strcmp0(json_object_get_string(ge_json_member(document, "format")), GE_JSON_FORMAT) != 0) {
    ge_note(error, GE_ERROR_FORMAT,
            "not a JSON graph: it lacks \"format\": \"" GE_JSON_FORMAT "\"");
  }
  int64_t version = ge_json_int(ge_json_require(document, "version", error), error);
  if (version < 1) ge_note(error, GE_ERROR_FORMAT, "there is no version %" PRId64, version);
  if (version > GE_JSON_VERSION) {
    ge_note(error, GE_ERROR_UNSUPPORTED,
            "the file has version %" PRId64 " and needs a newer geflow; this one reads version %d",
            version, GE_JSON_VERSION);
  }
  return ge_json_check_object(
      document,
      GE_NAMES("format", "version", "name", "weights", "stage", "requires", "sizes", "nodes"),
      error);
}

static GHashTable *load_weights(const char *graph_path, GeJson *member, GError **error) {
  const char *name = ge_json_string(member, error);
  if (*error) return NULL;
  g_autofree char *path = ge_file_beside(graph_path, name, error);
  GHashTable *weights = path ? ge_safetensors_load(path, error) : NULL;
  g_prefix_error(error, "weights '%s': ", name);
  return weights;
}

static GeGraph *load(const GeEnv *env, const char *path, GError **error) {
  g_autoptr(GeJson) document = parse_file(path, error);
  if (!check_header(document, error)) return NULL;
  GeJson *member = ge_json_member(document, "name");
  g_autoptr(GeGraph) graph = ge_graph_new(member ? ge_json_string(member, error) : "graph");
  member = ge_json_member(document, "weights");
  g_autoptr(GHashTable) weights = member ? load_weights(path, member, error) : NULL;
  g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(GeSize));

  GeJsonReader reader = {env, graph, sizes, weights, error};
  member = ge_json_member(document, "sizes");
  if (member) ge_json_read_size_table(&reader, member);
  ge_json_read_graph_progress(&reader, document);
  ge_json_read_nodes(&reader, ge_json_require(document, "nodes", error));
  return !*error && ge_graph_verify(graph, error) ? g_steal_pointer(&graph) : NULL;
}

GeGraph *ge_graph_load_json(const GeEnv *env, const char *path, GError **error) {
  GError *cause = NULL;
  GeGraph *graph = load(env, path, &cause);
  if (!graph) ge_file_blame(path, cause, error);
  return graph;
}

/* "net." for "folder/net.json": how the names of that file's weights begin. */
static char *weights_prefix(const char *path) {
  g_autofree char *name = g_filename_display_basename(path);
  if (g_str_has_suffix(name, ".json")) *strrchr(name, '.') = '\0';
  return g_strconcat(name, ".", NULL);
}

static char *name_weights(const char *path, const GArray *weights) {
  XXH3_state_t *state = XXH3_createState();
  XXH3_128bits_reset(state);
  for (guint i = 0; i < weights->len; i++) {
    GeNamedTensor weight = g_array_index(weights, GeNamedTensor, i);
    g_autofree char *type = ge_type_to_text(ge_tensor_type(weight.tensor), NULL);
    XXH3_128bits_update(state, weight.name, strlen(weight.name) + 1);
    XXH3_128bits_update(state, type, strlen(type) + 1);
    XXH3_128bits_update(state, ge_tensor_data(weight.tensor), ge_tensor_bytes(weight.tensor));
  }
  XXH128_hash_t hash = XXH3_128bits_digest(state);
  XXH3_freeState(state);
  g_autofree char *prefix = weights_prefix(path);
  return g_strdup_printf("%s%016" PRIx64 "%016" PRIx64 WEIGHTS_SUFFIX, prefix, hash.high64,
                         hash.low64);
}

/* The path of the weights that an earlier save to `path` wrote, or NULL. Weights with any other
 * name belong to the user, or to the file that this one is a copy of. */
static char *find_saved_weights(const char *path) {
  g_autoptr(GError) ignored = NULL;
  g_autoptr(GeJson) document = parse_file(path, &ignored);
  const char *name = ge_json_string(ge_json_member(document, "weights"), &ignored);
  g_autofree char *prefix = weights_prefix(path);
  if (!g_str_has_prefix(name, prefix)) return NULL;
  const char *hash = name + strlen(prefix);
  bool is_ours = strspn(hash, "0123456789abcdef") == HASH_DIGITS &&
                 g_str_equal(hash + HASH_DIGITS, WEIGHTS_SUFFIX);
  return is_ours ? ge_file_beside(path, name, NULL) : NULL;
}

static bool write_files(const char *path, const char *text, const char *weights_name,
                        const GArray *weights, GError **error) {
  g_autofree char *old_path = find_saved_weights(path);
  g_autofree char *new_path = weights_name ? ge_file_beside(path, weights_name, NULL) : NULL;
  bool is_fresh = new_path && !g_file_test(new_path, G_FILE_TEST_EXISTS);
  if (new_path &&
      !ge_safetensors_save(new_path, (GeNamedTensor *)weights->data, weights->len, error)) {
    g_prefix_error(error, "weights '%s': ", weights_name);
    return false;
  }
  GeSlice parts[] = {{(const uint8_t *)text, strlen(text)}, {(const uint8_t *)"\n", 1}};
  if (!ge_file_replace(path, parts, G_N_ELEMENTS(parts), error)) {
    if (is_fresh) g_unlink(new_path);
    return false;
  }
  if (old_path && g_strcmp0(old_path, new_path) != 0) g_unlink(old_path);
  return true;
}

static bool save(const GeGraph *graph, const char *path, GError **error) {
  if (!ge_graph_verify(graph, error)) return false;
  g_autoptr(GTree) size_refs = ge_json_size_refs_new();
  g_autoptr(GArray) weights = g_array_new(false, false, sizeof(GeNamedTensor));
  g_autoptr(GHashTable) weight_of = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) weight_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  GeJsonWriter writer = {ge_graph_sizes(graph), size_refs, weights, weight_of, weight_names};
  GeJson *nodes = ge_json_new_nodes(&writer, ge_graph_root(graph), 2);
  g_autofree char *weights_name = weights->len ? name_weights(path, weights) : NULL;

  g_autoptr(GeJson) document = ge_json_spread(json_object_new_object(), 1);
  ge_json_add_string(document, "format", GE_JSON_FORMAT);
  json_object_object_add(document, "version", json_object_new_int(GE_JSON_VERSION));
  ge_json_add_string(document, "name", ge_graph_name(graph));
  if (weights_name) ge_json_add_string(document, "weights", weights_name);
  ge_json_write_graph_progress(&writer, graph, document);
  ge_json_add_unless_empty(document, "sizes", ge_json_spread(ge_json_new_size_table(&writer), 2));
  json_object_object_add(document, "nodes", nodes);

  const char *text = ge_json_text(document);
  if (!text) return ge_fail(error, GE_ERROR_LIMIT, "the JSON text would be larger than 2 GiB");
  if (!g_utf8_validate(text, -1, NULL)) {
    return ge_fail(error, GE_ERROR_GRAPH, "a name or string in the graph is not UTF-8");
  }
  return write_files(path, text, weights_name, weights, error);
}

bool ge_graph_save_json(const GeGraph *graph, const char *path, GError **error) {
  GError *cause = NULL;
  if (save(graph, path, &cause)) return true;
  ge_file_blame(path, cause, error);
  return false;
}
