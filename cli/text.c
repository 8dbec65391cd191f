#include "text.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct Table {
  const char *alignment;
  GPtrArray *cells;
};

char *printable(const char *text) {
  GString *result = g_string_new(NULL);
  while (*text) {
    gunichar character = g_utf8_get_char_validated(text, -1);
    if (g_unichar_validate(character) && g_unichar_isprint(character)) {
      g_string_append_unichar(result, character);
      text = g_utf8_next_char(text);
    } else {
      g_string_append_printf(result, "\\x%02x", (unsigned char)*text++);
    }
  }
  return g_string_free(result, false);
}

char *error_line(const GError *error) {
  g_autoptr(GString) line = g_string_new(error->message);
  g_string_replace(line, ":\n  ", ": ", 0);
  g_string_replace(line, "\n  ", "; ", 0);
  return printable(line->str);
}

G_GNUC_PRINTF(1, 0) static char *format_printable(const char *format, va_list arguments) {
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  return printable(text);
}

void print_line(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = format_printable(format, arguments);
  va_end(arguments);
  puts(line);
}

Table *table_new(const char *alignment) {
  Table *table = g_new(Table, 1);
  *table = (Table){alignment, g_ptr_array_new_with_free_func(g_free)};
  return table;
}

void table_free(Table *table) {
  g_ptr_array_unref(table->cells);
  g_free(table);
}

void table_add(Table *table, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_ptr_array_add(table->cells, format_printable(format, arguments));
  va_end(arguments);
}

void table_add_heading(Table *table, const char *heading) {
  g_auto(GStrv) cells = g_strsplit(heading, "|", -1);
  for (char **cell = cells; *cell; cell++) table_add(table, "%s", *cell);
}

void table_print(const Table *table) {
  size_t columns = strlen(table->alignment);
  g_autofree int *widths = g_new0(int, columns);
  for (guint i = 0; i < table->cells->len; i++) {
    int width = (int)g_utf8_strlen(table->cells->pdata[i], -1);
    widths[i % columns] = MAX(widths[i % columns], width);
  }

  g_autoptr(GString) line = g_string_new(NULL);
  for (guint i = 0; i < table->cells->len; i++) {
    const char *cell = table->cells->pdata[i];
    size_t column = i % columns;
    int gap = widths[column] - (int)g_utf8_strlen(cell, -1);
    int before = table->alignment[column] == 'r' ? gap : 0;
    g_string_append_printf(line, "%*s%s%*s  ", before, "", cell, gap - before, "");
    if (column == columns - 1) {
      puts(g_strchomp(line->str));
      g_string_truncate(line, 0);
    }
  }
}
