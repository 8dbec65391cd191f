/* Output for people. Names come from files, so all of it is escaped before it meets a terminal. */
#pragma once

#include <glib.h>

/* With \xNN for control characters and for bytes that are not UTF-8. Free with g_free. */
char *printable(const char *text);

/* The printable message, with any indented list in it folded into the one line. */
char *error_line(const GError *error);

void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

typedef struct Table Table;

/* `alignment` has a letter for each column: 'l' for left, 'r' for right. */
Table *table_new(const char *alignment);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Adds the next cell. They fill the table row by row. */
void table_add(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds a row of fixed text, whose cells are separated by '|'. */
void table_add_heading(Table *table, const char *heading);
void table_print(const Table *table);
