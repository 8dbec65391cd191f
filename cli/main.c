#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "text.h"

enum { EXIT_USAGE = 2 };

static const Command *const commands[] = {
    &run_command,     &check_command,   &bench_command,
    &explain_command, &convert_command, &pass_command,
    &passes_command,  &engines_command, NULL,
};

static void print_help(void) {
  puts("Usage: ge COMMAND [OPTION...]\n\nRuns, checks and times compute graphs.\n\nCommands:");
  for (const Command *const *command = commands; *command; command++) {
    printf("  %-8s %s\n", (*command)->name, (*command)->summary);
  }
  puts("\n'ge COMMAND --help' describes one, and 'ge --version' prints the version.");
  puts("\nExample:\n  ge run model.onnx -i x=image.npy -o results");
}

static bool dispatch(char **words, GError **error) {
  const char *name = words[0];
  if (!name) return usage_error(error, "expected a command");
  if (g_str_equal(name, "--help") || g_str_equal(name, "-h")) {
    print_help();
    return true;
  }
  if (g_str_equal(name, "--version")) {
    print_line("ge %s", ge_version());
    return true;
  }
  for (const Command *const *command = commands; *command; command++) {
    if (g_str_equal(name, (*command)->name)) {
      g_autoptr(GeEnv) env = ge_env_new_default();
      return (*command)->run(env, words, error);
    }
  }
  return usage_error(error, "unknown command '%s'", name);
}

static bool finish_output(GError **error) {
  if (fflush(stdout) == 0 && !ferror(stdout)) return true;
  return ge_fail(error, GE_ERROR_FILE, "cannot write the output: %s", g_strerror(errno));
}

/* Returns the exit status. */
static int report(const GError *error) {
  g_autofree char *message = error_line(error);
  if (error->domain == G_OPTION_ERROR) {
    const char *program = g_get_prgname();
    fprintf(stderr, "ge: %s; see '%s --help'\n", message, program ? program : "ge");
    return EXIT_USAGE;
  }
  fprintf(stderr, "ge: %s\n", message);
  return EXIT_FAILURE;
}

static void print_unconverted(const char *text) {
  fputs(text, stdout);
}

int main(int argc G_GNUC_UNUSED, char **argv) {
  /* No setlocale: numbers read and print alike everywhere, and text is UTF-8. */
  g_set_print_handler(print_unconverted);
  setvbuf(stdout, NULL, _IOLBF, 0);

  g_autoptr(GError) error = NULL;
  if (dispatch(argv + 1, &error) && finish_output(&error)) return EXIT_SUCCESS;
  return error ? report(error) : EXIT_FAILURE;
}
