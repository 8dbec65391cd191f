/* Works out when each step is live, and refuses what no If or While could express. */
#include "raise.h"

/* A header is copied, so each loop in another's header doubles what it holds. */
enum { MAX_NESTED_HEADERS = 8 };

const Guard never_live;

typedef struct Nesting {
  int blocks, headers;
} Nesting;

static int length_of(const Guard *guard) {
  return guard ? guard->length : 0;
}

/* The part of a guard that tests a predicate, or NULL. */
static const Guard *test_of(const Guard *guard, const Predicate *predicate) {
  while (guard && guard->predicate != predicate) guard = guard->outer;
  return guard;
}

static const Guard *narrow(Raiser *raiser, const Guard *guard, Predicate *predicate, bool side) {
  const Guard *known = test_of(guard, predicate);
  if (known) return known->side == side ? guard : &never_live;
  if (guard == &never_live) return guard;
  Guard *narrower = RAISER_NEW(raiser, Guard, 1);
  *narrower = (Guard){guard, predicate, side, length_of(guard) + 1};
  return narrower;
}

static const Guard *narrow_by_all(Raiser *raiser, const Guard *guard, const Guard *tests) {
  if (!tests || tests == guard) return guard;
  guard = narrow_by_all(raiser, guard, tests->outer);
  return narrow(raiser, guard, tests->predicate, tests->side);
}

static const Guard *both(Raiser *raiser, const Guard *a, const Guard *b) {
  if (a == &never_live || b == &never_live) return &never_live;
  return length_of(a) < length_of(b) ? narrow_by_all(raiser, b, a) : narrow_by_all(raiser, a, b);
}

static bool implies(const Guard *guard, const Guard *tests) {
  for (; tests && tests != guard; tests = tests->outer) {
    const Guard *known = test_of(guard, tests->predicate);
    if (!known || known->side != tests->side) return false;
  }
  return true;
}

/* A variable may change between two tests of it, so they share nothing. */
static Predicate *predicate_of(Raiser *raiser, const Port *port, const Step *tester) {
  Port *origin = port->origin;
  if (!origin->predicate || origin->is_reference) {
    origin->predicate = RAISER_NEW(raiser, Predicate, 1);
    origin->predicate->first_switch = tester->node;
  }
  return origin->predicate;
}

Predicate *loop_predicate(const Frame *frame) {
  return frame->loop_cond ? frame->loop_cond->ports[0].predicate : NULL;
}

/* Merges */

/* The outermost of `tests` that every input makes, and that `decided` has not. */
static const Guard *next_test(const Read *const *inputs, int count, const Guard *tests,
                              const Guard *decided) {
  if (!tests) return NULL;
  const Guard *outer = next_test(inputs, count, tests->outer, decided);
  if (outer || test_of(decided, tests->predicate)) return outer;
  for (int i = 0; i < count; i++) {
    if (!test_of(inputs[i]->from->guard, tests->predicate)) return NULL;
  }
  return tests;
}

/* Puts those of the false side first, and counts them. */
static int split_inputs(const Read **inputs, int count, const Predicate *predicate) {
  int falses = 0;
  for (int i = 0; i < count; i++) {
    const Read *input = inputs[i];
    if (test_of(input->from->guard, predicate)->side) continue;
    inputs[i] = inputs[falses];
    inputs[falses++] = input;
  }
  return falses;
}

static const Choice *choose(Raiser *raiser, const Step *merge, const Read **inputs, int count,
                            const Guard *decided, GError **error) {
  const Guard *test = next_test(inputs, count, inputs[0]->from->guard, decided);
  if (!test && count > 1) {
    refuse(merge, error, "its inputs '%s' and '%s' can be live together",
           ge_value_name(inputs[0]->from->source), ge_value_name(inputs[1]->from->source));
    return NULL;
  }
  Choice *choice = RAISER_NEW(raiser, Choice, 1);
  *choice = (Choice){test ? test->predicate : NULL, .input = inputs[0]->port};
  if (!test) return choice;
  int bounds[] = {0, split_inputs(inputs, count, test->predicate), count};
  if (bounds[1] == 0 || bounds[1] == count) {
    refuse(merge, error, "it has no input for one side of '%s'",
           ge_node_name(test->predicate->first_switch));
    return NULL;
  }
  if (test->predicate == loop_predicate(merge->frame)) {
    refuse(merge, error, "it merges the body of a loop with its end");
    return NULL;
  }
  for (int side = 0; side < 2; side++) {
    choice->sides[side] =
        choose(raiser, merge, inputs + bounds[side], bounds[side + 1] - bounds[side],
               narrow(raiser, decided, test->predicate, side), error);
    if (!choice->sides[side]) return NULL;
  }
  return choice;
}

/* Those of `tests` that `other` makes too. */
static const Guard *shared_tests(Raiser *raiser, const Guard *tests, const Guard *other) {
  if (implies(other, tests)) return tests;
  const Guard *outer = shared_tests(raiser, tests->outer, other);
  const Guard *known = test_of(other, tests->predicate);
  if (!known || known->side != tests->side) return outer;
  return narrow(raiser, outer, tests->predicate, tests->side);
}

static bool guard_merge(Raiser *raiser, Step *merge, GError **error) {
  const Read **inputs = RAISER_NEW(raiser, const Read *, merge->read_count);
  int count = 0;
  merge->guard = &never_live;
  for (int i = 0; i < merge->read_count; i++) {
    const Guard *guard = merge->reads[i].from->guard;
    if (guard == &never_live) continue;
    merge->guard = count ? shared_tests(raiser, merge->guard, guard) : guard;
    inputs[count++] = &merge->reads[i];
  }
  if (count) merge->choice = choose(raiser, merge, inputs, count, merge->guard, error);
  return !count || merge->choice;
}

/* Steps */

static bool inherit_guard(Raiser *raiser, Step *step, GError **error) {
  if (step->kind == STEP_MERGE) return guard_merge(raiser, step, error);
  if (step->kind == STEP_TRIGGER || step->kind == STEP_OUTPUT) return true;
  for (int i = 0; i < step->read_count + step->control_count; i++) {
    const Step *earlier = step_predecessor(step, i);
    const Guard *guard = step->kind == STEP_LOOP ? earlier->guard
                         : i < step->read_count  ? step->reads[i].from->guard
                                                 : earlier->control_guard;
    if (step->kind != STEP_LOOP_MERGE) step->guard = both(raiser, step->guard, guard);
    if (step->kind == STEP_LOOP || earlier->kind == STEP_NEXT || earlier->kind == STEP_EXIT) {
      continue;
    }
    const Guard *entry = earlier->kind == STEP_ENTER ? earlier->guard : earlier->entry_guard;
    step->entry_guard = both(raiser, step->entry_guard, entry);
  }
  return true;
}

static void guard_outputs(Raiser *raiser, Step *step) {
  step->control_guard = step->kind == STEP_ENTER ? NULL : step->guard;
  if (step->kind == STEP_EXIT && step->guard != &never_live) {
    step->control_guard = step->frame->whole->guard;
  }
  bool keeps_origin =
      step->kind == STEP_IDENTITY || step->kind == STEP_SWITCH || step->kind == STEP_ENTER;
  if (step->kind == STEP_SWITCH) step->predicate = predicate_of(raiser, step->reads[1].from, step);
  for (int i = 0; i < step->port_count; i++) {
    Port *port = &step->ports[i];
    port->guard = step->control_guard;
    if (step->kind == STEP_SWITCH) port->guard = narrow(raiser, step->guard, step->predicate, i);
    if (keeps_origin && !step->reads[0].from->is_reference) {
      port->origin = step->reads[0].from->origin;
    }
  }
}

static bool check_part(const Step *step, GError **error) {
  FOR_EACH_PREDECESSOR(predecessor, step) {
    const Step *earlier = step_seen_by_readers(predecessor);
    if (earlier->frame != step->frame || earlier->kind == STEP_NEXT) continue;
    if (earlier->part == PART_HEADER || earlier->part == step->part) continue;
    return refuse(step, error, "it waits for '%s' across the Switches of their loop",
                  ge_node_name(predecessor->node));
  }
  return true;
}

static bool check_role(const Step *step, GError **error) {
  int tests = length_of(step->guard);
  bool never = step->guard == &never_live;
  switch (step->kind) {
    case STEP_LOOP_COND:
      return (!never && !tests) || refuse(step, error, "it is not live on every trip");
    case STEP_NEXT:
      return (!never && tests == (step->part == PART_BODY)) ||
             !ge_value_uses(step->ports->source) ||
             refuse(step, error, "it is not live on every trip");
    case STEP_EXIT:
      return never || (tests == 1 && step->part == PART_FINISH) ||
             refuse(step, error, "it must follow the false side of a Switch on '%s', and no other",
                    ge_node_name(step->frame->loop_cond->node));
    case STEP_OUTPUT:
      for (int i = 0; i < step->read_count; i++) {
        const Port *from = step->reads[i].from;
        if (from->guard != &never_live) continue;
        return refuse(from->step, error, "it is fetched, but can never be live");
      }
      return true;
    default:
      return true;
  }
}

/* A While runs when all of its Enters are live. With fewer, none of it may have any effect. */
static bool check_entry(const Frame *loop, GError **error) {
  const Guard *all = loop->whole->guard;
  const Step *early = NULL;
  FOR_EACH_STEP(enter, loop->enters) {
    bool is_carried = !ge_node_attr(enter->node, "is_constant")->i;
    if (is_carried && all != &never_live && !implies(enter->guard, all)) early = enter;
  }
  FOR_EACH_STEP(step, loop->steps) {
    bool matters =
        step->kind == STEP_LOOP_COND || step->kind == STEP_LOOP || ge_node_has_effects(step->node);
    if (!early || !matters || step->part != PART_HEADER || implies(step->entry_guard, all)) {
      continue;
    }
    return refuse(early, error, "it can be live while another Enter of frame '%s' is dead",
                  loop->name);
  }
  return true;
}

static bool guard_frame(Raiser *raiser, const Frame *frame, Nesting nesting, GError **error) {
  FOR_EACH_STEP(step, frame->steps) {
    if (!inherit_guard(raiser, step, error)) return false;
    guard_outputs(raiser, step);
    const Guard *trip = loop_predicate(frame) ? test_of(step->guard, loop_predicate(frame)) : NULL;
    step->part = !trip ? PART_HEADER : trip->side ? PART_BODY : PART_FINISH;
    if (!check_role(step, error)) return false;
    if (step->guard != &never_live && !check_part(step, error)) return false;

    /* A Switch may open one more block, and copying a header takes another. */
    Nesting inner = {nesting.blocks + length_of(step->guard) + !trip,
                     nesting.headers + (frame->loop_cond && !trip)};
    if (inner.blocks + 2 > GE_MAX_NESTING || inner.headers > MAX_NESTED_HEADERS) {
      return refuse_nesting(step, error);
    }
    if (step->kind != STEP_LOOP) continue;
    if (!guard_frame(raiser, step->loop, inner, error) || !check_entry(step->loop, error)) {
      return false;
    }
  }
  return true;
}

bool find_guards(Raiser *raiser, GError **error) {
  Nesting nesting = {0};
  for (GeNode *owner = ge_block_owner(raiser->block); owner;
       owner = ge_block_owner(ge_node_parent(owner))) {
    nesting.blocks++;
  }
  return guard_frame(raiser, &raiser->anywhere, nesting, error) &&
         guard_frame(raiser, &raiser->root, nesting, error);
}
