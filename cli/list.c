/* The commands that list what the environment holds. */
#include <stdio.h>

#include "command.h"
#include "text.h"

static void add_pass(Table *table, const GePass *pass, const char *origin) {
  table_add(table, "%s", pass->name);
  table_add(table, "%s", origin);
  table_add(table, "%s", pass->required ? "no" : "yes");
  table_add(table, "%s", pass->summary);
}

static bool list_passes(GeEnv *env, char **words, GError **error) {
  g_auto(GStrv) operands = command_parse(&passes_command, env, words, NULL, error);
  if (!operands) return false;

  g_autoptr(Table) table = table_new("llll");
  table_add_heading(table, "pass|of|optional|summary");
  const GePass *pass;
  for (int i = 0; (pass = ge_env_pass_at(env, i)); i++) add_pass(table, pass, "pipeline");
  const GeEngine *engine;
  for (int i = 0; (engine = ge_env_engine_at(env, i)); i++) {
    for (const GePass *const *fusion = engine->fusions; fusion && *fusion; fusion++) {
      add_pass(table, *fusion, engine->name);
    }
  }
  table_print(table);
  return true;
}

static void print_engines(const GeEnv *env) {
  g_autoptr(Table) table = table_new("ll");
  table_add_heading(table, "engine|summary");
  const GeEngine *engine;
  for (int i = 0; (engine = ge_env_engine_at(env, i)); i++) {
    table_add(table, "%s", engine->name);
    table_add(table, "%s", engine->summary);
  }
  table_print(table);
}

static void print_options(const GeEnv *env) {
  g_autoptr(Table) table = table_new("llll");
  table_add_heading(table, "option|default|choices|summary");
  const GeOptionSpec *option;
  for (int i = 0; (option = ge_env_option_at(env, i)); i++) {
    g_autofree char *choices = option->choices ? g_strjoinv("|", (char **)option->choices) : NULL;
    table_add(table, "%s", option->name);
    table_add(table, "%s", option->fallback ? option->fallback : "");
    table_add(table, "%s", choices ? choices : "");
    table_add(table, "%s", option->summary);
  }
  table_print(table);
}

static bool list_engines(GeEnv *env, char **words, GError **error) {
  g_auto(GStrv) operands = command_parse(&engines_command, env, words, NULL, error);
  if (!operands) return false;
  print_engines(env);
  putchar('\n');
  print_options(env);
  return true;
}

const Command passes_command = {
    .name = "passes",
    .summary = "List the passes in the order that they run, then each engine's fusions",
    .details =
        "The commands that run a model can skip the optional ones.\n"
        "\n"
        "Example:\n"
        "  ge run model.onnx --disable-pass all\n",
    .run = list_passes,
};

const Command engines_command = {
    .name = "engines",
    .summary = "List the engines in order of preference, and the options",
    .details =
        "The commands that run a model can choose among the engines and set the options.\n"
        "\n"
        "Example:\n"
        "  ge run model.onnx --engines cpu,reference --option cpu_level=avx2\n",
    .run = list_engines,
};
