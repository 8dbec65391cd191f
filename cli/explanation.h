/* What `ge explain` found out, and its two forms. */
#pragma once

#include "history.h"
#include "schedule.h"

typedef struct Explanation {
  const char *path;
  const Model *model;
  const History *history;
  const Schedule *schedule;
  const GError *failure; /* why compiling stopped, or NULL */
} Explanation;

/* explain_text.c */
void explanation_print(const Explanation *explanation);
/* Only what the passes said of one node. Fails if there never was such a node. */
bool explanation_print_notes(const Explanation *explanation, const char *node, GError **error);

/* explain_page.c */
bool explanation_save_page(const Explanation *explanation, const char *path, GError **error);
