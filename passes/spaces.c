#include "spaces.h"

#include "edit.h"

const GeEngine *preferred_space(GeValue *value) {
  g_autoptr(GPtrArray) aliases = aliases_of(value);
  const GeEngine *space = NULL;
  for (guint i = 0; i < aliases->len; i++) {
    for (const GeUse *use = ge_value_uses(aliases->pdata[i]); use; use = use->next) {
      const GeOp *op = ge_node_op(use->node);
      if (op == &ge_op_StreamSwitch) return NULL;
      bool assigns = op == &ge_op_Assign && !use->port;
      const GeNode *user = assigns ? ge_value_node(ge_node_input(use->node, 1)) : use->node;
      if (!space) space = space_of(ge_node_engine(user));
    }
  }
  return space;
}
