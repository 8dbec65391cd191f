/* How reports speak of a node. */
#pragma once

#include <ge/ge.h>

const char *engine_name(const GeNode *node);
const char *stream_name(const GeNode *node);

/* The types of its first few ports. Free with g_free. */
char *input_types(const GeNode *node);
char *output_types(const GeNode *node);
