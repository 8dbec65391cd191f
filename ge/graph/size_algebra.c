/* Keeps sizes canonical. A sum or product is a polynomial whose atoms are the other expressions,
 * stored as a chain of sorted terms, each a chain of sorted atoms. */
#include <string.h>

#include "graph/size_table.h"

enum { MAX_DEGREE = 8, MAX_TERMS = 16 };

typedef struct Term {
  int64_t factor;
  int degree;
  GeSize atoms[MAX_DEGREE];
} Term;

typedef struct Polynomial {
  int count;
  Term terms[MAX_TERMS];
} Polynomial;

/* Higher degrees first, so the constant comes last. */
static int compare_atoms(const Term *a, const Term *b) {
  if (a->degree != b->degree) return b->degree - a->degree;
  for (int i = 0; i < a->degree; i++) {
    if (a->atoms[i] != b->atoms[i]) return a->atoms[i] < b->atoms[i] ? -1 : 1;
  }
  return 0;
}

static bool multiply_by_atom(Term *term, GeSize atom) {
  if (term->degree == MAX_DEGREE) return false;
  int at = term->degree++;
  for (; at > 0 && term->atoms[at - 1] > atom; at--) term->atoms[at] = term->atoms[at - 1];
  term->atoms[at] = atom;
  return true;
}

static bool add_term(Polynomial *sum, const Term *term) {
  int at = 0;
  while (at < sum->count && compare_atoms(&sum->terms[at], term) < 0) at++;
  if (at < sum->count && compare_atoms(&sum->terms[at], term) == 0) {
    sum->terms[at].factor = size_compute(GE_SIZE_ADD, sum->terms[at].factor, term->factor);
    return true;
  }
  if (sum->count == MAX_TERMS) return false;
  memmove(&sum->terms[at + 1], &sum->terms[at], sizeof(Term) * (size_t)(sum->count++ - at));
  sum->terms[at] = *term;
  return true;
}

/* Takes the last link off a chain of this kind, leaving `end` when there is no more. */
static GeSize take_link(const GeSizes *sizes, GeSize *chain, GeSizeKind kind, GeSize end) {
  SizeEntry entry = size_entry(sizes, *chain);
  bool linked = entry.expr.kind == kind && !entry.opaque;
  *chain = linked ? entry.expr.a : end;
  return linked ? entry.expr.b : entry.handle;
}

static Polynomial expand(const GeSizes *sizes, GeSize size) {
  Polynomial sum;
  sum.count = 0;
  while (size != 0) {
    Term term = {.factor = 1};
    for (GeSize product = take_link(sizes, &size, GE_SIZE_ADD, 0); product != 1;) {
      GeSize atom = take_link(sizes, &product, GE_SIZE_MUL, 1);
      if (ge_size_is_constant(atom)) {
        term.factor = atom;
      } else {
        multiply_by_atom(&term, atom);
      }
    }
    add_term(&sum, &term);
  }
  return sum;
}

static GeSize term_size(GeSizes *sizes, const Term *term) {
  GeSize product = term->factor;
  for (int i = 0; i < term->degree && product; i++) {
    GeSize atom = term->atoms[i];
    product = product == 1 ? atom : size_intern(sizes, GE_SIZE_MUL, product, atom, false);
  }
  return product;
}

static GeSize collapse(GeSizes *sizes, const Polynomial *polynomial) {
  GeSize sum = 0;
  for (int i = 0; i < polynomial->count; i++) {
    GeSize term = term_size(sizes, &polynomial->terms[i]);
    if (term) sum = sum ? size_intern(sizes, GE_SIZE_ADD, sum, term, false) : term;
  }
  return sum;
}

static GeSize add(GeSizes *sizes, GeSize a, GeSize b) {
  if (a == 0 || b == 0) return a ? a : b;
  Polynomial sum = expand(sizes, a), other = expand(sizes, b);
  for (int i = 0; i < other.count; i++) {
    if (!add_term(&sum, &other.terms[i])) return size_intern(sizes, GE_SIZE_ADD, a, b, true);
  }
  return collapse(sizes, &sum);
}

static GeSize multiply(GeSizes *sizes, GeSize a, GeSize b) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  Polynomial left = expand(sizes, a), right = expand(sizes, b), product = expand(sizes, 0);
  bool fits = true;
  for (int i = 0; i < left.count; i++) {
    for (int j = 0; j < right.count; j++) {
      Term term = left.terms[i];
      term.factor = size_compute(GE_SIZE_MUL, term.factor, right.terms[j].factor);
      for (int k = 0; k < right.terms[j].degree; k++) {
        fits &= multiply_by_atom(&term, right.terms[j].atoms[k]);
      }
      fits &= add_term(&product, &term);
    }
  }
  return fits ? collapse(sizes, &product) : size_intern(sizes, GE_SIZE_MUL, a, b, true);
}

static bool divide_term(const Term *term, const Term *divisor, Term *quotient) {
  *quotient = (Term){.factor = term->factor / divisor->factor};
  int used = 0;
  for (int i = 0; i < term->degree; i++) {
    if (used < divisor->degree && term->atoms[i] == divisor->atoms[used]) {
      used++;
    } else {
      quotient->atoms[quotient->degree++] = term->atoms[i];
    }
  }
  return used == divisor->degree && term->factor % divisor->factor == 0;
}

/* Moves whole multiples out, so that (h - 1) / 2 + 1 and (h + 1) / 2 are one expression. */
static GeSize divide_by_constant(GeSizes *sizes, GeSize a, int64_t divisor) {
  Polynomial whole = expand(sizes, a), rest = whole;
  for (int i = 0; i < whole.count; i++) {
    Term *term = &whole.terms[i];
    bool moves = term->degree == 0 || term->factor % divisor == 0;
    term->factor = moves ? size_compute(GE_SIZE_DIV, term->factor, divisor) : 0;
    rest.terms[i].factor -= term->factor * divisor;
  }
  GeSize left = collapse(sizes, &rest);
  GeSize part = ge_size_is_constant(left) ? 0 : size_intern(sizes, GE_SIZE_DIV, left, divisor, 0);
  return ge_size_add(sizes, collapse(sizes, &whole), part);
}

static GeSize divide(GeSizes *sizes, GeSize a, GeSize b) {
  if (a == 0 || b == 0) return 0;
  if (b > 0) return divide_by_constant(sizes, a, b);
  /* Long division. The order of terms respects products, so the first of each is its leading one.
   */
  Term leading = expand(sizes, b).terms[0], step;
  GeSize quotient = 0, rest = a;
  for (int i = 0; i < MAX_TERMS && rest; i++) {
    Polynomial remaining = expand(sizes, rest);
    if (!divide_term(&remaining.terms[0], &leading, &step)) break;
    quotient = ge_size_add(sizes, quotient, term_size(sizes, &step));
    rest = ge_size_sub(sizes, a, ge_size_mul(sizes, quotient, b));
  }
  return rest ? size_intern(sizes, GE_SIZE_DIV, a, b, false) : quotient;
}

static bool has_operand(const GeSizes *sizes, GeSize size, GeSizeKind kind, GeSize operand) {
  GeSizeExpr expr = ge_size_expr(sizes, size);
  return expr.kind == kind && (expr.a == operand || expr.b == operand);
}

static bool is_at_most(GeSizes *sizes, GeSize a, GeSize b) {
  if (a == -GE_SIZE_MAX || b == GE_SIZE_MAX) return true;
  return has_operand(sizes, a, GE_SIZE_MIN, b) || has_operand(sizes, b, GE_SIZE_MAXIMUM, a) ||
         size_entry(sizes, ge_size_sub(sizes, a, b)).high <= 0;
}

static bool is_less(GeSizes *sizes, GeSize a, GeSize b) {
  return size_entry(sizes, ge_size_sub(sizes, a, b)).high < 0;
}

/* Whether `part` can never widen `whole`: it is in it already, or is a prefix of it. */
static bool is_absorbed(const GeSizes *sizes, GeSize part, GeSize whole) {
  GeSizeExpr expr = ge_size_expr(sizes, part);
  return part == 1 || part == whole || has_operand(sizes, whole, GE_SIZE_BROADCAST, part) ||
         (expr.kind == GE_SIZE_MIN && expr.a == whole && expr.b >= 1);
}

GeSize ge_size_apply(GeSizes *sizes, GeSizeKind kind, GeSize a, GeSize b) {
  if (ge_size_is_constant(a) && ge_size_is_constant(b)) return size_compute(kind, a, b);
  switch (kind) {
    case GE_SIZE_ADD:
      return add(sizes, a, b);
    case GE_SIZE_MUL:
      return multiply(sizes, a, b);
    case GE_SIZE_DIV:
      return divide(sizes, a, b);
    case GE_SIZE_MIN:
    case GE_SIZE_MAXIMUM:
      if (is_at_most(sizes, a, b)) return kind == GE_SIZE_MIN ? a : b;
      if (is_at_most(sizes, b, a)) return kind == GE_SIZE_MIN ? b : a;
      break;
    case GE_SIZE_EQUAL:
      if (a == b || is_less(sizes, a, b) || is_less(sizes, b, a)) return a == b;
      break;
    case GE_SIZE_LESS:
      if (is_less(sizes, a, b)) return 1;
      return is_at_most(sizes, b, a) ? 0 : size_intern(sizes, kind, a, b, false);
    default:
      if (ge_size_is_constant(a)) return a == 1 ? b : a;
      if (is_absorbed(sizes, b, a)) return a;
      /* Where the two differ and neither is 1, the node that broadcasts them fails. */
      return is_absorbed(sizes, a, b) ? b : size_intern(sizes, kind, a, b, false);
  }
  return size_intern(sizes, kind, MIN(a, b), MAX(a, b), false);
}

GeSize ge_size_add(GeSizes *sizes, GeSize a, GeSize b) {
  return ge_size_apply(sizes, GE_SIZE_ADD, a, b);
}

GeSize ge_size_sub(GeSizes *sizes, GeSize a, GeSize b) {
  return a == b ? 0 : ge_size_add(sizes, a, ge_size_mul(sizes, b, -1));
}

GeSize ge_size_mul(GeSizes *sizes, GeSize a, GeSize b) {
  return ge_size_apply(sizes, GE_SIZE_MUL, a, b);
}

GeSize ge_size_div(GeSizes *sizes, GeSize a, GeSize b) {
  return ge_size_apply(sizes, GE_SIZE_DIV, a, b);
}

GeSize ge_size_min(GeSizes *sizes, GeSize a, GeSize b) {
  return ge_size_apply(sizes, GE_SIZE_MIN, a, b);
}

GeSize ge_size_max(GeSizes *sizes, GeSize a, GeSize b) {
  return ge_size_apply(sizes, GE_SIZE_MAXIMUM, a, b);
}

GeSize ge_size_select(GeSizes *sizes, GeSize condition, GeSize then, GeSize otherwise) {
  if (ge_size_is_constant(condition)) return condition ? then : otherwise;
  GeSize change = ge_size_mul(sizes, condition, ge_size_sub(sizes, then, otherwise));
  return ge_size_add(sizes, otherwise, change);
}

GeSize ge_size_product(GeSizes *sizes, const GeSize *factors, int count) {
  GeSize product = 1;
  for (int i = 0; i < count; i++) product = ge_size_mul(sizes, product, factors[i]);
  return product;
}
