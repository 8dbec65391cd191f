/* The bytes that a step really reads and writes. */
#pragma once

#include <ge/fakes.h>

typedef struct Touch {
  const GeValue *value;
  GeView view; /* all of the value, or a part; never empty */
  bool writes;
  const GeEngine *space; /* the engine whose memory the step takes it to be in; NULL for the host */
} Touch;

/* Of Touch, for a step that is done. The array is the caller's. */
GArray *touches_of(const GeTask *task);
