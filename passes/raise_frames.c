/* Gives each step its frame, checks how loops are wired, and orders each frame's steps so that an
 * inner frame comes whole, after all of its Enters. */
#include "raise.h"

enum { UNSEEN = 0, ORDERED = -1 };

static bool is_first_trip_only(const Step *step) {
  return step->kind == STEP_ENTER && !ge_node_attr(step->node, "is_constant")->i;
}

static Frame *add_loop(Raiser *raiser, const char *name, GeNode *first_enter) {
  Frame *loop = RAISER_NEW(raiser, Frame, 1);
  *loop = (Frame){name, .steps = g_ptr_array_new(), .enters = g_ptr_array_new(),
                  .parameters = g_ptr_array_new(), .whole = RAISER_NEW(raiser, Step, 1)};
  *loop->whole = (Step){first_enter, STEP_LOOP, .loop = loop};
  g_ptr_array_add(raiser->loops, loop);
  return loop;
}

static bool group_enters(Raiser *raiser, GError **error) {
  g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH_STEP(step, raiser->steps) {
    if (step->kind != STEP_ENTER) continue;
    const char *name = ge_node_attr(step->node, "frame_name")->s;
    if (!name || !*name) return refuse(step, error, "its frame_name is empty");
    Frame *loop = g_hash_table_lookup(by_name, name);
    if (!loop) {
      loop = add_loop(raiser, name, step->node);
      g_hash_table_insert(by_name, (char *)name, loop);
    }
    step->loop = loop;
    g_ptr_array_add(loop->enters, step);
    loop->whole->controls = (Step **)loop->enters->pdata;
    loop->whole->control_count++;
  }
  return true;
}

/* Only a loop's Merge may take what exists on some trips and not on others. */
static bool check_trip_edges(Step *step, GError **error) {
  int firsts = 0, nexts = 0;
  for (int i = 0; i < step->read_count + step->control_count; i++) {
    const Step *earlier = step_predecessor(step, i);
    bool first = is_first_trip_only(earlier), next = earlier->kind == STEP_NEXT;
    if ((first || next) && (step->kind != STEP_MERGE || i >= step->read_count)) {
      return refuse(step, error, "it follows '%s', which only a Merge may read%s",
                    ge_node_name(earlier->node), first ? " unless it has is_constant" : "");
    }
    firsts += first;
    nexts += next;
  }
  if (!firsts && !nexts) return true;
  if (!nexts) return refuse(step, error, "it merges an Enter, but no NextIteration");
  if (firsts != 1 || step->read_count != 2) {
    return refuse(step, error, "it needs one NextIteration and one Enter without is_constant");
  }
  step->kind = STEP_LOOP_MERGE;
  return true;
}

/* The frame of those that read it. */
static Frame *frame_after(const Step *step) {
  if (step->kind == STEP_ENTER) return step->loop;
  return step_seen_by_readers(step)->frame;
}

static bool refuse_mixed(const Step *step, const Step *a, const Frame *a_frame, const Step *b,
                         const Frame *b_frame, GError **error) {
  const Frame *frames[] = {a_frame, b_frame};
  g_auto(GStrv) places = g_new0(char *, 3);
  for (int i = 0; i < 2; i++) {
    places[i] = frames[i]->name ? g_strdup_printf("in frame '%s'", frames[i]->name)
                                : g_strdup("outside every frame");
  }
  return refuse(step, error, "it mixes frames: '%s' is %s, and '%s' is %s", ge_node_name(a->node),
                places[0], ge_node_name(b->node), places[1]);
}

/* Whether, with constant inputs, it gives the same in every frame and on every trip. */
static bool can_be_anywhere(const Step *step) {
  for (int i = 0; i < step->read_count; i++) {
    if (ge_node_op(step->reads[i].from->step->node) == &ge_op_Variable) return false;
  }
  if (step->kind == STEP_COMPUTE) {
    return ge_node_op(step->node) != &ge_op_Data && !ge_node_has_effects(step->node);
  }
  return step->kind == STEP_IDENTITY || step->kind == STEP_NO_OP || step->kind == STEP_ENTER ||
         step->kind == STEP_NEXT;
}

static bool inherit_frame(Raiser *raiser, Step *step, GError **error) {
  const Step *witness = NULL;
  step->frame = can_be_anywhere(step) ? &raiser->anywhere : &raiser->root;
  FOR_EACH_PREDECESSOR(earlier, step) {
    if (earlier->kind == STEP_NEXT) continue;
    Frame *frame = step->kind == STEP_LOOP ? earlier->frame : frame_after(earlier);
    if (frame == &raiser->anywhere) continue;
    if (step->kind == STEP_OUTPUT && frame != &raiser->root) {
      return refuse(earlier, error, "it leaves frame '%s' without an Exit", frame->name);
    }
    if (witness && frame != step->frame) {
      return refuse_mixed(step, witness, step->frame, earlier, frame, error);
    }
    witness = earlier;
    step->frame = frame;
  }
  bool needs_loop = step->kind == STEP_EXIT || step->kind == STEP_LOOP_COND;
  return !needs_loop || step->frame->name || refuse(step, error, "it is outside every frame");
}

static bool join_frame(Step *step, GError **error) {
  Frame *frame = step->frame;
  g_ptr_array_add(frame->steps, step);
  step->visited = ORDERED;
  if (step->kind == STEP_LOOP) {
    step->loop->parent = frame;
    return frame != step->loop ||
           refuse(step, error, "frame '%s' is entered from inside itself", frame->name);
  }
  if (step->kind != STEP_LOOP_COND) return true;
  if (frame->loop_cond) {
    return refuse(step, error, "frame '%s' already has the LoopCond '%s'", frame->name,
                  ge_node_name(frame->loop_cond->node));
  }
  frame->loop_cond = step;
  return true;
}

/* Depth first, on a stack of our own. `visited` counts the predecessors that a step has tried. */
static bool order_from(Raiser *raiser, Step *start, GPtrArray *stack, GError **error) {
  if (start->visited == UNSEEN) g_ptr_array_add(stack, start);
  while (stack->len) {
    Step *step = stack->pdata[stack->len - 1];
    Step *earlier = step_predecessor(step, step->visited++);
    if (!earlier && !step->frame) {
      if (!inherit_frame(raiser, step, error)) return false;
      if (step->kind == STEP_EXIT) earlier = step->frame->whole;
    }
    if (!earlier) {
      g_ptr_array_set_size(stack, (int)stack->len - 1);
      if (!join_frame(step, error)) return false;
    } else if (earlier->visited > 0) {
      return refuse(step, error, "it is on a cycle from an Exit of a loop to one of its Enters");
    } else if (earlier->visited == UNSEEN && earlier->kind != STEP_NEXT &&
               earlier->kind != STEP_OUTSIDE) {
      g_ptr_array_add(stack, earlier);
    }
  }
  return true;
}

static bool check_loop(const Raiser *raiser, const Frame *loop, GError **error) {
  int depth = 0;
  for (const Frame *frame = loop; frame != &raiser->root; frame = frame->parent) {
    if (++depth > GE_MAX_NESTING) return refuse_nesting(loop->whole, error);
  }
  if (!loop->loop_cond) return refuse(loop->whole, error, "frame '%s' has no LoopCond", loop->name);
  FOR_EACH_STEP(step, loop->steps) {
    if (step->kind != STEP_LOOP_MERGE) continue;
    const Step *next = merge_read_from(step, STEP_NEXT)->from->step;
    if (next->frame == loop || next->frame == &raiser->anywhere) continue;
    const Step *enter = merge_read_from(step, STEP_ENTER)->from->step;
    return refuse_mixed(step, enter, loop, next, next->frame, error);
  }
  return true;
}

bool find_frames(Raiser *raiser, GError **error) {
  if (!group_enters(raiser, error)) return false;
  FOR_EACH_STEP(step, raiser->steps) {
    if (!check_trip_edges(step, error)) return false;
  }
  g_autoptr(GPtrArray) stack = g_ptr_array_new();
  FOR_EACH_STEP(step, raiser->steps) {
    if (!order_from(raiser, step, stack, error)) return false;
    /* A loop stands where its LoopCond does, or an Exit if that comes first. */
    if (step->kind == STEP_LOOP_COND && !order_from(raiser, step->frame->whole, stack, error)) {
      return false;
    }
  }
  for (guint i = 0; i < raiser->loops->len; i++) {
    const Frame *loop = raiser->loops->pdata[i];
    if (!order_from(raiser, loop->whole, stack, error)) return false;
  }
  for (guint i = 0; i < raiser->loops->len; i++) {
    if (!check_loop(raiser, raiser->loops->pdata[i], error)) return false;
  }
  return true;
}
