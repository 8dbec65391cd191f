/* Finds which values stand for a variable, and which are needed for their contents. Neither a
 * variable's handle nor a pivot is, so blocks do not carry them. */
#include "raise.h"

static int passed_ports(const Step *step) {
  return step->kind == STEP_SWITCH ? 2 : 1;
}

static bool writes_variable(const Step *step) {
  return ge_op_writes_variables(ge_node_op(step->node)) && step->port_count;
}

/* How many of its first reads must agree on a variable for its output to be that variable. */
static int variable_sources(const Step *step) {
  return step->kind == STEP_COMPUTE ? writes_variable(step) : step_passed_reads(step);
}

static GeValue *common_variable(const Step *step, bool with_back_edges) {
  GeValue *variable = NULL;
  for (int i = 0; i < MIN(variable_sources(step), step->read_count); i++) {
    const Port *from = step->reads[i].from;
    if (from->step->kind == STEP_NEXT && !with_back_edges) continue;
    if (!from->variable || (variable && variable != from->variable)) return NULL;
    variable = from->variable;
  }
  return variable;
}

/* A loop's Merge is first taken to keep its variable. Where that proves wrong, what follows from it
 * is undone. */
static void trace_variables(Raiser *raiser) {
  g_autoptr(GPtrArray) doubtful = g_ptr_array_new();
  FOR_EACH_STEP(step, raiser->steps) {
    if (ge_node_op(step->node) == &ge_op_Variable) step->ports[0].variable = step->ports[0].source;
    GeValue *variable = common_variable(step, false);
    for (int i = 0; variable && i < passed_ports(step); i++) step->ports[i].variable = variable;
    if (step->kind == STEP_LOOP_MERGE) g_ptr_array_add(doubtful, step);
  }
  while (doubtful->len) {
    Step *step = g_ptr_array_steal_index_fast(doubtful, doubtful->len - 1);
    if (!variable_sources(step) || !step->ports[0].variable || common_variable(step, true)) {
      continue;
    }
    for (int i = 0; i < passed_ports(step); i++) {
      step->ports[i].variable = NULL;
      for (const GeUse *use = ge_value_uses(step->ports[i].source); use; use = use->next) {
        Step *reader = g_hash_table_lookup(raiser->steps_by_node, use->node);
        if (reader) g_ptr_array_add(doubtful, reader);
      }
    }
  }
}

static void mark_references(Step *step) {
  if (!step->port_count || !step->ports[0].variable) return;
  bool is_reference =
      step->is_ref_op || writes_variable(step) || ge_node_op(step->node) == &ge_op_Variable;
  for (int i = 0; step->is_ref_op && i < MIN(step_passed_reads(step), step->read_count); i++) {
    const Port *from = step->reads[i].from;
    is_reference &= from->is_reference || from->step->kind == STEP_NEXT;
  }
  for (int i = 0; is_reference && i < passed_ports(step); i++) step->ports[i].is_reference = true;
}

static void need(Port *port, GPtrArray *pending) {
  if (port->is_needed || port->is_reference) return;
  port->is_needed = true;
  if (ge_value_port(port->source) < passed_ports(port->step)) g_ptr_array_add(pending, port->step);
}

bool find_variables(Raiser *raiser, GError **error) {
  trace_variables(raiser);
  FOR_EACH_STEP(step, raiser->steps) {
    FOR_EACH_PREDECESSOR(earlier, step) {
      if (earlier->kind == STEP_OUTSIDE) mark_references(earlier);
    }
    mark_references(step);
  }
  g_autoptr(GPtrArray) pending = g_ptr_array_new();
  FOR_EACH_STEP(step, raiser->steps) {
    if (step->kind == STEP_LOOP_COND) need(&step->ports[0], pending);
    for (int i = step_passed_reads(step); i < step->read_count; i++) {
      const Read *read = &step->reads[i];
      if (!is_variable_input(read)) {
        need(read->from, pending);
      } else if (!read->from->variable) {
        return refuse(step, error, "its input '%s' is not always the same variable",
                      ge_value_name(read->from->source));
      }
    }
  }
  while (pending->len) {
    const Step *step = g_ptr_array_steal_index_fast(pending, pending->len - 1);
    for (int i = 0; i < step_passed_reads(step); i++) need(step->reads[i].from, pending);
  }
  return true;
}
