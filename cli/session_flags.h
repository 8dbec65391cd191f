/* The flags that configure a session, for every command that runs a graph. */
#pragma once

#include <ge/ge.h>

typedef struct SessionFlags {
  char *threads;
  char *engines;
  char **disabled_passes;
  char **options;
  char *why_not; /* has no entry in the table */
  char **dump_before, **dump_after;
  char *dump_format, *dump_folder;
  GeDumper *dumper;
} SessionFlags;

void session_flags_clear(SessionFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SessionFlags, session_flags_clear)

/* A table for command_parse that fills `flags`. Free with g_free. */
GOptionEntry *session_flags_entries(SessionFlags *flags);

/* The flags must outlive the session. */
GeSession *session_flags_open(SessionFlags *flags, GeEnv *env, GError **error);
/* For a command that compiles and does not run, since a run reports a failed dump by itself. */
bool session_flags_check_dumps(const SessionFlags *flags, GError **error);

/* Those since the last call, on stderr. */
void print_warnings(GeSession *session);
