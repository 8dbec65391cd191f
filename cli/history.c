#include "history.h"

#include "json_output.h"
#include "node_json.h"

/* A node as the latest step left it. */
typedef struct Seen {
  const GeOp *op;
  int description;
} Seen;

/* A pass that has begun and not ended. */
typedef struct Frame {
  const char *title;
  GArray *notes;
  int64_t accounted; /* the recording's, when it began */
} Frame;

typedef struct Recording {
  GeObserver observer;
  GStringChunk *texts;    /* owns every string; equal ones share an address */
  GHashTable *index_of;   /* from a description to its index */
  GHashTable *seen;       /* from a name to a Seen */
  GHashTable *reasons;    /* from a name */
  GHashTable *just_noted; /* the names that got a reason since the latest step */
  GArray *frames;
  int64_t accounted; /* microseconds in finished steps and in recording them */
} Recording;

static char *keep(const History *history, const char *text) {
  return g_string_chunk_insert_const(history->recording->texts, text);
}

static int describe(History *history, const GeNode *node) {
  g_autoptr(json_object) object = describe_node(node);
  char *text = keep(history, compact_json(object));
  gpointer index;
  if (!g_hash_table_lookup_extended(history->recording->index_of, text, NULL, &index)) {
    index = GUINT_TO_POINTER(history->descriptions->len);
    g_hash_table_insert(history->recording->index_of, text, index);
    g_ptr_array_add(history->descriptions, text);
  }
  return GPOINTER_TO_INT(index);
}

static void credit_pass(const History *history, const GePass *pass, char *name) {
  if (!pass || g_hash_table_contains(history->recording->just_noted, name)) return;
  g_autofree char *reason = g_strdup_printf("made by '%s'", pass->name);
  g_hash_table_insert(history->recording->reasons, name, keep(history, reason));
}

static void take_snapshot(History *history, Step *step, const GeGraph *graph) {
  Recording *recording = history->recording;
  g_autoptr(GHashTable) earlier = recording->seen;
  recording->seen = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  step->nodes = g_array_new(false, false, sizeof(int));
  step->removed = (int)g_hash_table_size(earlier);
  for (guint i = 0; i < nodes->len; i++) {
    char *name = keep(history, ge_node_name(nodes->pdata[i]));
    Seen now = {ge_node_op(nodes->pdata[i]), describe(history, nodes->pdata[i])};
    const Seen *before = g_hash_table_lookup(earlier, name);
    g_array_append_val(step->nodes, now.description);
    g_hash_table_insert(recording->seen, name, g_memdup2(&now, sizeof now));
    step->added += step->pass && !before;
    step->removed -= before != NULL;
    step->changed += before && before->description != now.description;
    if (!before || before->op != now.op) credit_pass(history, step->pass, name);
  }
  g_hash_table_remove_all(recording->just_noted);
}

/* What a failed pass left may not be a graph at all, so its step shows the one before. */
static void add_step(History *history, Step step, const GeGraph *graph) {
  int64_t start = g_get_monotonic_time();
  if (step.failed) {
    step.nodes = g_array_ref(((Step *)history->steps->pdata[history->steps->len - 1])->nodes);
  } else {
    take_snapshot(history, &step, graph);
  }
  g_ptr_array_add(history->steps, g_memdup2(&step, sizeof step));
  history->recording->accounted += step.microseconds + g_get_monotonic_time() - start;
}

static GArray *new_notes(void) {
  return g_array_new(false, false, sizeof(Note));
}

static Frame innermost(const Recording *recording) {
  return g_array_index(recording->frames, Frame, recording->frames->len - 1);
}

static void before_pass(void *data, const GePass *pass, const GeGraph *graph) {
  History *history = data;
  Recording *recording = history->recording;
  if (history->steps->len == 0) {
    add_step(history, (Step){.title = "as loaded", .notes = new_notes()}, graph);
  }
  g_autofree char *title = recording->frames->len
                               ? g_strconcat(innermost(recording).title, "/", pass->name, NULL)
                               : g_strdup(pass->name);
  Frame frame = {keep(history, title), new_notes(), recording->accounted};
  g_array_append_val(recording->frames, frame);
}

static void after_pass(void *data, const GePass *pass, const GeGraph *graph, GePassResult result,
                       int64_t microseconds) {
  Recording *recording = ((History *)data)->recording;
  Frame frame = innermost(recording);
  g_array_set_size(recording->frames, recording->frames->len - 1);
  Step step = {.pass = pass,
               .title = frame.title,
               .failed = result == GE_PASS_FAILED,
               .microseconds = MAX(microseconds - (recording->accounted - frame.accounted), 0),
               .notes = frame.notes};
  add_step(data, step, graph);
}

static void note(void *data, const GePass *pass, const GeNode *node, const char *text) {
  Recording *recording = ((History *)data)->recording;
  char *name = keep(data, ge_node_name(node)), *kept = keep(data, text);
  g_array_append_vals(innermost(recording).notes, &(Note){name, kept}, 1);
  if (pass->rules || !ge_node_engine(node)) return;
  g_hash_table_insert(recording->reasons, name, kept);
  g_hash_table_add(recording->just_noted, name);
}

static void step_free(void *data) {
  Step *step = data;
  g_array_unref(step->nodes);
  g_array_unref(step->notes);
  g_free(step);
}

History *history_new(GeEnv *env) {
  History *history = g_new(History, 1);
  Recording *recording = g_new(Recording, 1);
  *history = (History){g_ptr_array_new_with_free_func(step_free), g_ptr_array_new(), recording};
  *recording = (Recording){
      .observer = {history, before_pass, after_pass, note},
      .texts = g_string_chunk_new(1 << 16),
      .index_of = g_hash_table_new(NULL, NULL),
      .seen = g_hash_table_new(NULL, NULL),
      .reasons = g_hash_table_new(g_str_hash, g_str_equal),
      .just_noted = g_hash_table_new(NULL, NULL),
      .frames = g_array_new(false, false, sizeof(Frame)),
  };
  ge_env_add_observer(env, &recording->observer);
  return history;
}

void history_free(History *history) {
  Recording *recording = history->recording;
  g_string_chunk_free(recording->texts);
  g_hash_table_unref(recording->index_of);
  g_hash_table_unref(recording->seen);
  g_hash_table_unref(recording->reasons);
  g_hash_table_unref(recording->just_noted);
  g_array_unref(recording->frames);
  g_free(recording);
  g_ptr_array_unref(history->steps);
  g_ptr_array_unref(history->descriptions);
  g_free(history);
}

void history_forget(History *history) {
  g_ptr_array_set_size(history->steps, 0);
  g_hash_table_remove_all(history->recording->seen);
  g_hash_table_remove_all(history->recording->reasons);
}

const char *placement_reason(const History *history, const GeNode *node) {
  const char *reason = g_hash_table_lookup(history->recording->reasons, ge_node_name(node));
  if (ge_node_op(node)->view && !ge_node_engine(node)) return "a view needs no kernel";
  return reason ? reason : ge_node_engine(node) ? "placed in the file" : "it needs no kernel";
}
