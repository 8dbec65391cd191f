/* The flags that configure a session, for every command that runs a graph. */
#pragma once

#include <ge/ge.h>

typedef struct SessionFlags {
  char *threads;
  char *engines;
  char **disabled_passes;
  char **options;
} SessionFlags;

void session_flags_clear(SessionFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SessionFlags, session_flags_clear)

/* A table for command_parse that fills `flags`. Free with g_free. */
GOptionEntry *session_flags_entries(SessionFlags *flags);

GeSession *session_flags_open(const SessionFlags *flags, GeEnv *env, GError **error);
