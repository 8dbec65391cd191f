/* Describes the nodes of a block as steps, which keep its edges while it is taken apart. */
#include "raise.h"

typedef struct OpKind {
  const GeOp *op, *ref_op;
  StepKind kind;
} OpKind;

static const OpKind v1_ops[] = {
    {&ge_op_Enter, &ge_op_RefEnter, STEP_ENTER},
    {&ge_op_Exit, &ge_op_RefExit, STEP_EXIT},
    {&ge_op_Switch, &ge_op_RefSwitch, STEP_SWITCH},
    {&ge_op_Merge, &ge_op_RefMerge, STEP_MERGE},
    {&ge_op_NextIteration, &ge_op_RefNextIteration, STEP_NEXT},
    {&ge_op_LoopCond, NULL, STEP_LOOP_COND},
    {&ge_op_ControlTrigger, NULL, STEP_TRIGGER},
};

static const OpKind *find_v1_op(const GeOp *op) {
  for (size_t i = 0; i < G_N_ELEMENTS(v1_ops); i++) {
    if (op == v1_ops[i].op || op == v1_ops[i].ref_op) return &v1_ops[i];
  }
  return NULL;
}

bool is_v1_op(const GeOp *op) {
  return find_v1_op(op);
}

static StepKind kind_of(const GeOp *op) {
  if (op == &ge_op_Identity) return STEP_IDENTITY;
  if (op == &ge_op_NoOp) return STEP_NO_OP;
  if (op == &ge_op_NetOutput) return STEP_OUTPUT;
  return is_v1_op(op) ? find_v1_op(op)->kind : STEP_COMPUTE;
}

void *raiser_allocate(Raiser *raiser, size_t size, int count) {
  void *memory = g_malloc0_n(MAX(count, 1), size);
  g_ptr_array_add(raiser->memory, memory);
  return memory;
}

static Step *add_step(Raiser *raiser, GeNode *node) {
  const GeOp *op = ge_node_op(node);
  Step *step = RAISER_NEW(raiser, Step, 1);
  step->node = node;
  step->kind = ge_node_parent(node) == raiser->block ? kind_of(op) : STEP_OUTSIDE;
  step->is_ref_op = is_v1_op(op) && op == find_v1_op(op)->ref_op;
  step->port_count = ge_node_output_count(node);
  step->ports = RAISER_NEW(raiser, Port, step->port_count);
  for (int i = 0; i < step->port_count; i++) {
    Port *port = &step->ports[i];
    GeValue *value = ge_node_output(node, i);
    *port = (Port){step, value, .origin = port};
    if (step->kind == STEP_OUTSIDE) port->variable = port->raised = value;
  }
  if (step->kind == STEP_OUTSIDE) step->frame = &raiser->anywhere;
  g_hash_table_insert(raiser->steps_by_node, node, step);
  return step;
}

Port *port_of(const Raiser *raiser, const GeValue *value) {
  Step *step = g_hash_table_lookup(raiser->steps_by_node, ge_value_node(value));
  return step ? &step->ports[ge_value_port(value)] : NULL;
}

static void collect_reads(Raiser *raiser, GeNode *reader, GArray *reads) {
  for (int i = 0; i < ge_node_input_count(reader); i++) {
    const GeValue *value = ge_node_input(reader, i);
    if (!value) continue;
    if (!ge_node_within(ge_value_node(value), raiser->block) && !port_of(raiser, value)) {
      add_step(raiser, ge_value_node(value));
    }
    Read read = {port_of(raiser, value), reader, i};
    if (read.from) g_array_append_val(reads, read);
  }
  for (int i = 0; control_block(reader, i); i++) {
    GE_FOR_EACH_NODE(inner, control_block(reader, i)) collect_reads(raiser, inner, reads);
  }
}

static void connect_step(Raiser *raiser, Step *step) {
  GArray *reads = g_array_new(FALSE, FALSE, sizeof(Read));
  collect_reads(raiser, step->node, reads);
  step->read_count = (int)reads->len;
  step->reads = (Read *)g_array_free(reads, FALSE);
  g_ptr_array_add(raiser->memory, step->reads);
  step->control_count = ge_node_control_input_count(step->node);
  step->controls = RAISER_NEW(raiser, Step *, step->control_count);
  for (int i = 0; i < step->control_count; i++) {
    const GeNode *earlier = ge_node_control_input(step->node, i);
    step->controls[i] = g_hash_table_lookup(raiser->steps_by_node, earlier);
  }
}

void raiser_init(Raiser *raiser, GeBlock *block) {
  *raiser = (Raiser){
      .block = block,
      .steps = g_ptr_array_new(),
      .steps_by_node = g_hash_table_new(NULL, NULL),
      .root = {.steps = g_ptr_array_new(), .parts = {block}},
      .anywhere = {.steps = g_ptr_array_new(), .parts = {block}},
      .loops = g_ptr_array_new(),
      .memory = g_ptr_array_new_with_free_func(g_free),
  };
  blocks_init(raiser);
  GE_FOR_EACH_NODE(node, block) g_ptr_array_add(raiser->steps, add_step(raiser, node));
  FOR_EACH_STEP(step, raiser->steps) connect_step(raiser, step);
}

void raiser_clear(Raiser *raiser) {
  for (guint i = 0; i < raiser->loops->len; i++) {
    const Frame *loop = raiser->loops->pdata[i];
    g_ptr_array_unref(loop->steps);
    g_ptr_array_unref(loop->enters);
    g_ptr_array_unref(loop->parameters);
  }
  g_hash_table_unref(raiser->steps_by_node);
  g_hash_table_unref(raiser->open_ifs);
  g_hash_table_unref(raiser->ifs_by_node);
  g_hash_table_unref(raiser->loops_by_header);
  g_hash_table_unref(raiser->exports);
  g_ptr_array_unref(raiser->steps);
  g_ptr_array_unref(raiser->root.steps);
  g_ptr_array_unref(raiser->anywhere.steps);
  g_ptr_array_unref(raiser->loops);
  g_ptr_array_unref(raiser->memory);
}

Step *step_predecessor(const Step *step, int index) {
  if (index < step->read_count) return step->reads[index].from->step;
  index -= step->read_count;
  return index < step->control_count ? step->controls[index] : NULL;
}

const Step *step_seen_by_readers(const Step *step) {
  return step->kind == STEP_EXIT ? step->frame->whole : step;
}

int step_passed_reads(const Step *step) {
  if (step->kind == STEP_MERGE || step->kind == STEP_LOOP_MERGE) return step->read_count;
  return step->kind >= STEP_IDENTITY;
}

const Read *merge_read_from(const Step *merge, StepKind kind) {
  for (int i = 0; i < merge->read_count; i++) {
    if (merge->reads[i].from->step->kind == kind) return &merge->reads[i];
  }
  return NULL;
}

bool is_variable_input(const Read *read) {
  return read->port < ge_node_op(read->reader)->variable_inputs;
}

bool refuse(const Step *step, GError **error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *cause = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  ge_fail(error, GE_ERROR_GRAPH, "%s", cause);
  return ge_node_blame(step->node, error);
}

bool refuse_nesting(const Step *step, GError **error) {
  ge_fail(error, GE_ERROR_LIMIT, "it lies in too many loops and branches");
  return ge_node_blame(step->node, error);
}
