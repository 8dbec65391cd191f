/* Each stream numbers its steps from 1, and has a vector clock: for every stream, the last step
 * that is sure to be done. Each byte remembers every stream's last read and last write. */
#include "checker.h"

#include "touches.h"

enum { PAGE_BYTES = 256, SLOT_SHIFT = 40 };

/* The last steps of one stream on one page. */
typedef struct Marks {
  int stream;
  uint32_t read[PAGE_BYTES], written[PAGE_BYTES];
  struct Marks *next;
} Marks;

typedef struct Page {
  uint64_t key;
  Marks *marks;
} Page;

struct Checker {
  Heap *heap;
  int streams;
  uint32_t *clocks;   /* a row for each stream */
  GPtrArray **steps;  /* by stream: the node of each */
  GHashTable *events; /* from a number to a queue of the clocks that were sent */
  GHashTable *pages;  /* a set of Page */
  Page *latest_page;
};

static void page_free(gpointer data) {
  Page *page = data;
  for (Marks *marks = page->marks, *next; marks; marks = next) {
    next = marks->next;
    g_free(marks);
  }
  g_free(page);
}

static void sent_clocks_free(gpointer queue) {
  g_queue_free_full(queue, g_free);
}

Checker *checker_new(Heap *heap, int streams) {
  Checker checker = {heap,
                     streams,
                     g_new0(uint32_t, (size_t)streams * streams),
                     g_new(GPtrArray *, streams),
                     g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, sent_clocks_free),
                     g_hash_table_new_full(g_int64_hash, g_int64_equal, page_free, NULL)};
  for (int i = 0; i < streams; i++) checker.steps[i] = g_ptr_array_new();
  return g_memdup2(&checker, sizeof checker);
}

void checker_free(Checker *checker) {
  for (int i = 0; i < checker->streams; i++) g_ptr_array_unref(checker->steps[i]);
  g_free(checker->steps);
  g_free(checker->clocks);
  g_hash_table_unref(checker->events);
  g_hash_table_unref(checker->pages);
  g_free(checker);
}

static uint32_t *clock_of(const Checker *checker, int stream) {
  return checker->clocks + (size_t)stream * checker->streams;
}

static void catch_up(const Checker *checker, int stream, const uint32_t *other) {
  uint32_t *clock = clock_of(checker, stream);
  for (int i = 0; i < checker->streams; i++) clock[i] = MAX(clock[i], other[i]);
}

static void follow_event(const Checker *checker, const GeNode *node, int stream) {
  const int64_t *event = &ge_node_attr(node, "event")->i;
  GQueue *sent = g_hash_table_lookup(checker->events, event);
  if (!sent) g_hash_table_insert(checker->events, (gpointer)event, sent = g_queue_new());
  if (ge_node_op(node) == &ge_op_Send) {
    g_queue_push_tail(sent,
                      g_memdup2(clock_of(checker, stream), sizeof(uint32_t) * checker->streams));
  } else {
    g_autofree uint32_t *clock = g_queue_pop_head(sent);
    if (clock) catch_up(checker, stream, clock);
  }
}

static Page *find_page(Checker *checker, uint64_t key) {
  if (checker->latest_page && checker->latest_page->key == key) return checker->latest_page;
  Page *page = g_hash_table_lookup(checker->pages, &key);
  if (!page) g_hash_table_add(checker->pages, page = g_memdup2(&(Page){key}, sizeof *page));
  return checker->latest_page = page;
}

static char *describe_stream(const GeNode *node) {
  const char *label = ge_node_stream(node);
  return *label ? g_strdup_printf("stream '%s'", label) : g_strdup("the main stream");
}

static bool report_race(const Checker *checker, const Touch *touch, int stream, const Marks *other,
                        int byte, GError **error) {
  bool wrote = other->written[byte] > clock_of(checker, stream)[other->stream];
  const GPtrArray *own_steps = checker->steps[stream];
  const GeNode *rival =
      checker->steps[other->stream]->pdata[(wrote ? other->written : other->read)[byte] - 1];
  g_autofree char *here = describe_stream(own_steps->pdata[own_steps->len - 1]);
  g_autofree char *there = describe_stream(rival);
  return ge_fail(error, GE_ERROR_STREAMS,
                 "race: it %s '%s' on %s, and node '%s' %s the same bytes on %s, with no event or "
                 "activation between them",
                 touch->writes ? "writes" : "reads", ge_value_name(touch->value), here,
                 ge_node_name(rival), wrote ? "writes" : "reads", there);
}

static bool mark_byte(Checker *checker, const Touch *touch, int stream, Page *page, int byte,
                      GError **error) {
  const uint32_t *clock = clock_of(checker, stream);
  Marks *own = NULL;
  for (Marks *marks = page->marks; marks; marks = marks->next) {
    uint32_t clashing = MAX(marks->written[byte], touch->writes ? marks->read[byte] : 0);
    if (clashing > clock[marks->stream]) {
      return report_race(checker, touch, stream, marks, byte, error);
    }
    if (marks->stream == stream) own = marks;
  }
  if (!own) own = page->marks = g_memdup2(&(Marks){stream, .next = page->marks}, sizeof *own);
  (touch->writes ? own->written : own->read)[byte] = clock[stream];
  return true;
}

static bool check_order(Checker *checker, const Touch *touch, int stream, GError **error) {
  /* A buffer that grows gives up its addresses during the run, and another may come to have them.
   */
  uint64_t slot = ge_value_is_late(ge_value_storage(touch->value)->base)
                      ? (uint64_t)(ge_value_slot(touch->value) + 1)
                      : 0;
  size_t size = ge_dtype_size(touch->view.dtype);
  for (int64_t i = 0, count = ge_view_count(&touch->view); i < count; i++) {
    uintptr_t first = (uintptr_t)ge_view_element(&touch->view, i);
    for (uintptr_t address = first; address < first + size; address++) {
      Page *page = find_page(checker, (address / PAGE_BYTES) ^ (slot << SLOT_SHIFT));
      if (!mark_byte(checker, touch, stream, page, (int)(address % PAGE_BYTES), error)) {
        return false;
      }
    }
  }
  return true;
}

/* A fake's own kernels and copies check their operands. This catches all other code. */
static bool check_space(const Checker *checker, const Touch *touch, GError **error) {
  const GeEngine *owner = heap_owner(checker->heap, touch->view.data);
  return !owner || owner == touch->space ||
         ge_fail(error, GE_ERROR_RUN, "%s %s '%s', which is in the memory of %s: a copy is missing",
                 touch->space ? touch->space->name : "the host", touch->writes ? "writes" : "reads",
                 ge_value_name(touch->value), owner->name);
}

bool checker_step(Checker *checker, const GeTask *task, int stream, const int *started, int count,
                  GError **error) {
  const GeOp *op = ge_node_op(task->node);
  g_ptr_array_add(checker->steps[stream], (gpointer)task->node);
  clock_of(checker, stream)[stream]++;
  g_autoptr(GArray) touches = touches_of(task);
  for (guint i = 0; i < touches->len; i++) {
    const Touch *touch = &g_array_index(touches, Touch, i);
    if (!check_space(checker, touch, error) ||
        (checker->streams > 1 && !check_order(checker, touch, stream, error))) {
      return ge_node_blame(task->node, error);
    }
  }
  if (op == &ge_op_Send || op == &ge_op_Recv) follow_event(checker, task->node, stream);
  for (int i = 0; i < count; i++) catch_up(checker, started[i], clock_of(checker, stream));
  return true;
}
