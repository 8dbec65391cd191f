#pragma once

#include <ge/ge.h>
#include <json.h>

/* All that the page shows of a node, less what is empty. A pass has changed the node if this has
 * changed. The caller owns it. */
json_object *describe_node(const GeNode *node);
