#include <errno.h>
#include <ge/ge.h>
#include <pthread.h>
#include <stdio.h>

typedef struct Format {
  const char *name, *extension;
  char *(*to_text)(const GeGraph *graph); /* NULL if it needs files */
} Format;

struct GeDumper {
  GeObserver observer;
  char **before, **after;
  const Format *format;
  char *folder;
  pthread_mutex_t lock; /* over the rest, since graphs may compile at the same time */
  int count;
  GError *failure;
};

static const Format *find_format(const char *name) {
  static const Format formats[] = {
      {"text", "txt", ge_graph_to_text}, {"json", "json", NULL}, {"dot", "dot", ge_graph_to_dot}};
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
    if (!name || g_str_equal(name, formats[i].name)) return &formats[i];
  }
  return NULL;
}

static bool is_fusion(const GeEnv *env, const char *name) {
  const GeEngine *engine;
  for (int i = 0; (engine = ge_env_engine_at(env, i)); i++) {
    for (const GePass *const *fusion = engine->fusions; fusion && *fusion; fusion++) {
      if (g_str_equal((*fusion)->name, name)) return true;
    }
  }
  return false;
}

static bool check_passes(const GeEnv *env, const char *const *names, GError **error) {
  for (; names && *names; names++) {
    if (g_str_equal(*names, "all") || ge_env_find_pass(env, *names) || is_fusion(env, *names)) {
      continue;
    }
    return ge_fail(error, GE_ERROR_NOT_FOUND, "there is no pass '%s' to dump", *names);
  }
  return true;
}

static bool prepare(const GeEnv *env, const GeDumpOptions *options, GError **error) {
  const Format *format = find_format(options->format);
  if (!format) {
    return ge_fail(error, GE_ERROR_ARGUMENT, "the dump format is '%s'; expected text, json or dot",
                   options->format);
  }
  if (!format->to_text && !options->folder) {
    return ge_fail(error, GE_ERROR_ARGUMENT, "dumps as %s need a folder", format->name);
  }
  return check_passes(env, options->before, error) && check_passes(env, options->after, error) &&
         (!options->folder || g_mkdir_with_parents(options->folder, 0777) == 0 ||
          ge_fail(error, GE_ERROR_FILE, "cannot make the folder '%s': %s", options->folder,
                  g_strerror(errno)));
}

static void save(GeDumper *dumper, const char *when, const GePass *pass, const GeGraph *graph) {
  g_autofree char *name = g_strdup_printf("%03d-%s-%s.%s", ++dumper->count, when, pass->name,
                                          dumper->format->extension);
  g_autofree char *path = g_build_filename(dumper->folder, g_strdelimit(name, "/", '_'), NULL);
  GError *failure = NULL;
  if (ge_graph_save(graph, path, &failure)) return;
  g_propagate_error(dumper->failure ? NULL : &dumper->failure, failure);
}

static void dump(GeDumper *dumper, char **wanted, const char *when, const GePass *pass,
                 const GeGraph *graph) {
  const char *const *names = (const char *const *)wanted;
  if (!names || !(g_strv_contains(names, pass->name) || g_strv_contains(names, "all"))) return;
  pthread_mutex_lock(&dumper->lock);
  if (dumper->folder) {
    save(dumper, when, pass, graph);
  } else {
    g_autofree char *text = dumper->format->to_text(graph);
    fprintf(stderr, "// %s %s\n%s", when, pass->name, text);
  }
  pthread_mutex_unlock(&dumper->lock);
}

static void before_pass(void *data, const GePass *pass, const GeGraph *graph) {
  GeDumper *dumper = data;
  dump(dumper, dumper->before, "before", pass, graph);
}

static void after_pass(void *data, const GePass *pass, const GeGraph *graph, GePassResult result,
                       G_GNUC_UNUSED int64_t microseconds) {
  GeDumper *dumper = data;
  if (result != GE_PASS_FAILED) dump(dumper, dumper->after, "after", pass, graph);
}

static void after_run(void *data, GError **error) {
  if (!*error && !ge_dumper_check(data, error)) g_prefix_error(error, "a dump failed: ");
}

GeDumper *ge_dumper_new(GeEnv *env, const GeDumpOptions *options, GError **error) {
  if (!prepare(env, options, error)) return NULL;
  GeDumper *dumper = g_new(GeDumper, 1);
  *dumper = (GeDumper){
      .observer = {dumper, before_pass, after_pass, .after_run = after_run},
      .before = g_strdupv((char **)options->before),
      .after = g_strdupv((char **)options->after),
      .format = find_format(options->format),
      .folder = g_strdup(options->folder),
      .lock = PTHREAD_MUTEX_INITIALIZER,
  };
  ge_env_add_observer(env, &dumper->observer);
  return dumper;
}

void ge_dumper_free(GeDumper *dumper) {
  if (!dumper) return;
  g_strfreev(dumper->before);
  g_strfreev(dumper->after);
  g_free(dumper->folder);
  g_clear_error(&dumper->failure);
  g_free(dumper);
}

bool ge_dumper_check(GeDumper *dumper, GError **error) {
  pthread_mutex_lock(&dumper->lock);
  GError *failure = g_steal_pointer(&dumper->failure);
  pthread_mutex_unlock(&dumper->lock);
  if (failure) g_propagate_error(error, failure);
  return !failure;
}
