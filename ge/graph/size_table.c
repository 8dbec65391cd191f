#include "graph/size_table.h"

struct GeSizes {
  GPtrArray *entries;
  GHashTable *by_expr;
  int unnamed;
};

static guint entry_hash(gconstpointer key) {
  const GeSizeExpr *expr = key;
  if (expr->name) return g_str_hash(expr->name);
  return (guint)(((uint64_t)expr->a * 0x9E3779B1U + (uint64_t)expr->b) * 31 + expr->kind);
}

static gboolean entry_equal(gconstpointer left, gconstpointer right) {
  const GeSizeExpr *x = left, *y = right;
  return x->kind == y->kind && x->a == y->a && x->b == y->b && !g_strcmp0(x->name, y->name);
}

static void entry_free(gpointer entry) {
  g_free((char *)((SizeEntry *)entry)->expr.name);
  g_free(entry);
}

static GeSize find_or_add(GeSizes *sizes, SizeEntry wanted) {
  SizeEntry *entry = g_hash_table_lookup(sizes->by_expr, &wanted);
  if (!entry) {
    wanted.handle = size_at(sizes_count(sizes));
    wanted.expr.name = g_strdup(wanted.expr.name);
    entry = g_memdup2(&wanted, sizeof wanted);
    g_ptr_array_add(sizes->entries, entry);
    g_hash_table_add(sizes->by_expr, entry);
  }
  return entry->handle;
}

GeSizes *sizes_new(void) {
  GeSizes *sizes = g_new0(GeSizes, 1);
  sizes->entries = g_ptr_array_new_with_free_func(entry_free);
  sizes->by_expr = g_hash_table_new(entry_hash, entry_equal);
  return sizes;
}

GeSizes *sizes_copy(const GeSizes *sizes) {
  GeSizes *copy = sizes_new();
  for (int i = 0; i < sizes_count(sizes); i++) find_or_add(copy, size_entry(sizes, size_at(i)));
  copy->unnamed = sizes->unnamed;
  return copy;
}

void sizes_free(GeSizes *sizes) {
  g_hash_table_unref(sizes->by_expr);
  g_ptr_array_unref(sizes->entries);
  g_free(sizes);
}

int sizes_count(const GeSizes *sizes) {
  return (int)sizes->entries->len;
}

SizeEntry size_entry(const GeSizes *sizes, GeSize size) {
  if (ge_size_is_constant(size)) {
    return (SizeEntry){{GE_SIZE_CONSTANT, size}, size, size, size, size};
  }
  return *(SizeEntry *)sizes->entries->pdata[size_index(size)];
}

static GeSize symbol(GeSizes *sizes, const char *name, bool late) {
  SizeEntry entry = {.expr = {late ? GE_SIZE_LATE_SYMBOL : GE_SIZE_SYMBOL, .name = name},
                     .low = late ? -GE_SIZE_MAX : 0,
                     .high = GE_SIZE_MAX,
                     .typical = 64,
                     .late = late};
  char made_up[16];
  while (!name && (!entry.expr.name || g_hash_table_contains(sizes->by_expr, &entry))) {
    g_snprintf(made_up, sizeof made_up, "?%d", sizes->unnamed++);
    entry.expr.name = made_up;
  }
  return find_or_add(sizes, entry);
}

GeSize ge_size_symbol(GeSizes *sizes, const char *name) {
  return symbol(sizes, name, false);
}

GeSize ge_size_late_symbol(GeSizes *sizes, const char *name) {
  return symbol(sizes, name, true);
}

int64_t size_compute(GeSizeKind kind, int64_t a, int64_t b) {
  int64_t product;
  switch (kind) {
    case GE_SIZE_ADD:
      return ge_size_of(a + b);
    case GE_SIZE_MUL:
      if (!__builtin_mul_overflow(a, b, &product)) return ge_size_of(product);
      return (a < 0) == (b < 0) ? GE_SIZE_MAX : -GE_SIZE_MAX;
    case GE_SIZE_DIV:
      return b ? a / b - (a % b && (a < 0) != (b < 0)) : 0;
    case GE_SIZE_MIN:
      return MIN(a, b);
    case GE_SIZE_MAXIMUM:
      return MAX(a, b);
    case GE_SIZE_EQUAL:
      return a == b;
    case GE_SIZE_LESS:
      return a < b;
    default:
      return a == 1 ? b : a;
  }
}

static void set_bounds(SizeEntry *entry, const SizeEntry *a, const SizeEntry *b) {
  GeSizeKind kind = entry->expr.kind;
  if (kind == GE_SIZE_EQUAL || kind == GE_SIZE_LESS) {
    entry->high = 1;
  } else if (kind == GE_SIZE_BROADCAST) {
    entry->low = MIN(a->low, b->low);
    entry->high = MAX(a->high, b->high);
  } else if (kind == GE_SIZE_DIV && b->low <= 0) {
    entry->low = a->low >= 0 && b->low == 0 ? 0 : -GE_SIZE_MAX;
    entry->high = GE_SIZE_MAX;
  } else { /* monotonic in each operand, so the extremes are at the corners */
    entry->low = GE_SIZE_MAX;
    entry->high = -GE_SIZE_MAX;
    for (int corner = 0; corner < 4; corner++) {
      int64_t at = size_compute(kind, corner & 1 ? a->low : a->high, corner & 2 ? b->low : b->high);
      entry->low = MIN(entry->low, at);
      entry->high = MAX(entry->high, at);
    }
    /* A saturated bound means no bound, which arithmetic cannot make into one. */
    bool unbounded = MAX(MAX(a->high, -a->low), MAX(b->high, -b->low)) == GE_SIZE_MAX;
    if (unbounded && (kind == GE_SIZE_ADD || kind == GE_SIZE_DIV)) {
      if (a->high == GE_SIZE_MAX || (kind == GE_SIZE_ADD && b->high == GE_SIZE_MAX)) {
        entry->high = GE_SIZE_MAX;
      }
      if (a->low == -GE_SIZE_MAX || b->low == -GE_SIZE_MAX) entry->low = -GE_SIZE_MAX;
    }
  }
}

GeSize size_intern(GeSizes *sizes, GeSizeKind kind, GeSize a, GeSize b, bool opaque) {
  SizeEntry left = size_entry(sizes, a), right = size_entry(sizes, b);
  SizeEntry entry = {.expr = {kind, a, b}, .late = left.late || right.late, .opaque = opaque};
  set_bounds(&entry, &left, &right);
  entry.typical = size_compute(kind, left.typical, right.typical);
  return find_or_add(sizes, entry);
}

void sizes_evaluate(const GeSizes *sizes, int first, int64_t *numbers) {
  for (int i = first; i < sizes_count(sizes); i++) {
    const GeSizeExpr *expr = sizes->entries->pdata[i];
    if (expr->name) continue;
    numbers[i] =
        size_compute(expr->kind, size_number(numbers, expr->a), size_number(numbers, expr->b));
  }
}

bool ge_size_is_valid(const GeSizes *sizes, GeSize size) {
  return ge_size_is_constant(size) ? size <= GE_SIZE_MAX : size < size_at(sizes_count(sizes));
}

bool ge_size_is_late(const GeSizes *sizes, GeSize size) {
  return size_entry(sizes, size).late;
}

bool ge_sizes_any_late(const GeSizes *sizes, const GeSize *list, int count) {
  for (int i = 0; i < count; i++) {
    if (ge_size_is_late(sizes, list[i])) return true;
  }
  return false;
}

GeSizeExpr ge_size_expr(const GeSizes *sizes, GeSize size) {
  return size_entry(sizes, size).expr;
}

/* Shared operands can make the full text exponentially long, so it is cut at a depth. */
static void print(const GeSizes *sizes, GeSize size, int depth, GString *text) {
  static const char *const calls[] = {
      [GE_SIZE_DIV] = "div",     [GE_SIZE_MIN] = "min",   [GE_SIZE_MAXIMUM] = "max",
      [GE_SIZE_EQUAL] = "equal", [GE_SIZE_LESS] = "less", [GE_SIZE_BROADCAST] = "broadcast"};
  if (ge_size_is_constant(size)) {
    g_string_append_printf(text, "%" G_GINT64_FORMAT, size);
    return;
  }
  SizeEntry entry = size_entry(sizes, size);
  const char *call = calls[entry.expr.kind];
  if (entry.expr.name || depth == 0) {
    g_string_append(text, entry.expr.name ? entry.expr.name : "...");
    return;
  }
  bool sum = entry.expr.kind == GE_SIZE_ADD;
  if (entry.opaque) call = sum ? "add" : "mul";
  if (call) g_string_append_printf(text, "%s(", call);
  print(sizes, entry.expr.a, depth - 1, text);
  g_string_append_c(text, call ? ',' : sum ? '+' : '*');
  print(sizes, entry.expr.b, depth - 1, text);
  if (call) g_string_append_c(text, ')');
}

void ge_size_print(const GeSizes *sizes, GeSize size, GString *text) {
  print(sizes, size, 8, text);
}
