/* The graph and rule notation, the same in C11 and C++17. See docs/dsl.md.
 *
 *   DEF_GRAPH(g) {
 *     CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("batch"), 4)))->NODE("y", OP_CFG(Relu)));
 *   }
 *
 * The builder copies all that it is given. A mistake sticks to the graph with its file and line. */
#pragma once

#include <ge/ge.h>

#ifdef __cplusplus
#include <type_traits>
#endif

GE_BEGIN_DECLS

typedef enum GeDslItemKind {
  GE_DSL_END,
  GE_DSL_OP,
  GE_DSL_ATTR,
  GE_DSL_INFO,
  GE_DSL_INPUTS,
  GE_DSL_OUTPUTS,
  GE_DSL_VALUES,
} GeDslItemKind;

/* One entry of an OP_CFG. */
typedef struct GeDslItem {
  GeDslItemKind kind;
  const GeOp *op;
  GeAttr attr;
} GeDslItem;

typedef struct GeDsl GeDsl;
typedef struct GeDslAfterNode GeDslAfterNode;

/* The two link types are the grammar: after an edge, only a node. */
typedef struct GeDslAfterEdge {
  const GeDslAfterNode *(*ge_dsl_node)(GeDsl *, const char *, const char *, const GeDslItem *);
} GeDslAfterEdge;

struct GeDslAfterNode {
  const GeDslAfterNode *(*ge_dsl_node)(GeDsl *, const char *, const char *, const GeDslItem *);
  const GeDslAfterEdge *(*ge_dsl_edge)(GeDsl *, int, int);
  const GeDslAfterEdge *(*ge_dsl_control_edge)(GeDsl *);
};

/* The cursor of one DEF_GRAPH, SUBGRAPH, MATCH or REPLACE. */
struct GeDsl {
  GeBlock *block; /* NULL once the scope has run */
  GeNode *last;
  int output, input;
  bool control;
};

GeDsl ge_dsl_open(GeBlock *block);
GeDsl ge_dsl_open_block(const GeDsl *outer, const char *place, const char *node, const char *block);
void ge_dsl_close(GeDsl *dsl);
const GeDslAfterNode *ge_dsl_node(GeDsl *dsl, const char *place, const char *name,
                                  const GeDslItem *config);
void ge_dsl_end_chain(const GeDslAfterNode *end);
GeDslItem ge_dsl_item(GeDslItemKind kind, const GeOp *op, GeAttr attr);

/* Infers the graph if its inputs have ranks, and applies one rule until it no longer fits. Returns
 * the number of rewrites, or -1 with the cause stuck to the graph. */
int ge_rewrite(GeGraph *graph, GeRuleFunc rule);

GE_END_DECLS

/* The two things that C and C++ spell differently: a list, and an attribute of any type. */
#ifdef __cplusplus
template <typename T>
struct GeDslList {
  template <typename... Items>
  static auto of(Items... items) {
    struct {
      T items[sizeof...(Items)];
    } list = {{static_cast<T>(items)...}};
    return list;
  }
};
#define GE_DSL_LIST(type, ...) (GeDslList<type>::of(__VA_ARGS__).items)
template <typename T>
GeAttr ge_dsl_attr(const char *name, T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return ge_attr_float(name, value);
  } else if constexpr (std::is_convertible_v<T, const char *>) {
    return ge_attr_string(name, value);
  } else if constexpr (std::is_pointer_v<T>) {
    return ge_attr_tensor(name, value);
  } else {
    return ge_attr_int(name, value);
  }
}
#define GE_DSL_ATTR_OF(name, value) ge_dsl_attr(name, value)
#else
#define GE_DSL_LIST(type, ...) ((type[]){__VA_ARGS__})
/* clang-format off */
#define GE_DSL_ATTR_OF(name, value)                               \
  _Generic((value), float: ge_attr_float, double: ge_attr_float,  \
           char *: ge_attr_string, const char *: ge_attr_string,  \
           GeTensor *: ge_attr_tensor, default: ge_attr_int)(name, value)
/* clang-format on */
#endif

#define GE_DSL_LIST_ATTR(make, type, name, ...) \
  make(name, GE_DSL_LIST(type, __VA_ARGS__),    \
       (int)(sizeof GE_DSL_LIST(type, __VA_ARGS__) / sizeof(type)))
#define GE_DSL_STRINGS(name, ...) GE_DSL_LIST_ATTR(ge_attr_strings, const char *, name, __VA_ARGS__)
#define GE_DSL_SCOPE(cursor) \
  for (GeDsl ge_cursor_ = cursor, *ge_g_ = &ge_cursor_; ge_g_->block; ge_dsl_close(ge_g_))
#define GE_DSL_NODE(name, config, ...) ge_dsl_node(ge_g_, G_STRLOC, name, config)
#define GE_DSL_CONFIG(op, ...) \
  GE_DSL_LIST(GeDslItem, ge_dsl_item(GE_DSL_OP, op, ge_attr_int(NULL, 0)), __VA_ARGS__)
#define GE_DSL_NAMED_CONFIG(op, ...) GE_DSL_CONFIG(&ge_op_##op, __VA_ARGS__)
#define GE_DSL_ATTR_ITEM(attr) ge_dsl_item(GE_DSL_ATTR, NULL, attr)
#define GE_DSL_INFO_ITEM(attr) ge_dsl_item(GE_DSL_INFO, NULL, attr)
#define GE_DSL_END_ITEM ge_dsl_item(GE_DSL_END, NULL, ge_attr_int(NULL, 0))

/* Graphs */

/* Declares `GeGraph *name`, freed at the end of the enclosing scope; g_steal_pointer keeps it. */
#define DEF_GRAPH(name)                          \
  g_autoptr(GeGraph) name = ge_graph_new(#name); \
  EDIT_GRAPH(name)
/* Adds to a graph that exists. */
#define EDIT_GRAPH(graph) GE_DSL_SCOPE(ge_dsl_open(ge_graph_root(graph)))
/* Nodes defined inside belong to that block of a node that is already defined. */
#define SUBGRAPH(node, name)                                                              \
  for (GeDsl ge_inner_ = ge_dsl_open_block(ge_g_, G_STRLOC, node, name); ge_inner_.block; \
       ge_inner_.block = NULL)                                                            \
  GE_DSL_SCOPE(ge_inner_)
#define CHAIN(links) ge_dsl_end_chain(links)
/* NODE(name) refers to a node. NODE(name, OP_CFG(...)) defines it: once, in any order. */
#define NODE(...) GE_DSL_NODE(__VA_ARGS__, NULL, NULL)
/* A bare arrow joins output 0 to the first free input. These say otherwise. */
#define EDGE(output, input) ge_dsl_edge(ge_g_, output, input)
#define CTRL_EDGE() ge_dsl_control_edge(ge_g_)

/* OP_CFG(Op, items...) */
#define OP_CFG(...) GE_DSL_NAMED_CONFIG(__VA_ARGS__, GE_DSL_END_ITEM)
#define ATTR(name, value) GE_DSL_ATTR_ITEM(GE_DSL_ATTR_OF(name, value))
#define INTS(name, ...) GE_DSL_ATTR_ITEM(GE_DSL_LIST_ATTR(ge_attr_ints, int64_t, name, __VA_ARGS__))
#define FLOATS(name, ...) \
  GE_DSL_ATTR_ITEM(GE_DSL_LIST_ATTR(ge_attr_floats, double, name, __VA_ARGS__))
#define STRINGS(name, ...) GE_DSL_ATTR_ITEM(GE_DSL_STRINGS(name, __VA_ARGS__))
#define SHAPE(...) GE_DSL_ATTR_ITEM(GE_DSL_LIST_ATTR(ge_attr_sizes, GeSize, "shape", __VA_ARGS__))
#define SCALAR_SHAPE GE_DSL_ATTR_ITEM(ge_attr_sizes("shape", NULL, 0))
#define SYMBOL(name) ge_size_symbol(ge_graph_sizes(ge_block_graph(ge_g_->block)), name)
#define DTYPE(dtype) GE_DSL_ATTR_ITEM(ge_attr_dtype("dtype", dtype))
/* The elements of a Const, with its SHAPE and DTYPE. Without a SHAPE, one is a scalar and several
 * are a vector. With a SHAPE, one fills it. */
#define VALUES(...) \
  ge_dsl_item(GE_DSL_VALUES, NULL, GE_DSL_LIST_ATTR(ge_attr_floats, double, NULL, __VA_ARGS__))
/* Output 0 of each named node, to the first free inputs. An arrow into this mention comes first. */
#define INPUTS(...) ge_dsl_item(GE_DSL_INPUTS, NULL, GE_DSL_STRINGS(NULL, __VA_ARGS__))
#define OUTPUT_COUNT(count) ge_dsl_item(GE_DSL_OUTPUTS, NULL, ge_attr_int(NULL, count))
#define INFO(key, value) GE_DSL_INFO_ITEM(GE_DSL_ATTR_OF(key, value))

/* Rules */

/* Defines a GeRuleFunc; `static` may stand before it. */
#define DEF_RULE(name) void name(GeRule *ge_rule_)
#define MATCH EDIT_GRAPH(ge_rule_pattern(ge_rule_, __func__))
#define WHERE(predicate) ge_rule_where(ge_rule_, predicate)
#define REPLACE EDIT_GRAPH(ge_rule_replacement(ge_rule_))
#define REPLACE_WITH(name) ge_rule_replace_with(ge_rule_, name)
#define REPLACE_BY(build) ge_rule_replace_by(ge_rule_, build)

/* In a pattern, in place of OP_CFG: ANY_OF((Relu, Gelu), items...) matches either op. */
#define ANY_OF(...) GE_DSL_ANY_OF(__VA_ARGS__, GE_DSL_END_ITEM)
#define GE_DSL_ANY_OF(ops, ...) \
  GE_DSL_CONFIG(NULL, GE_DSL_INFO_ITEM(ge_attr_string(GE_RULE_ANY_OF, #ops)), __VA_ARGS__)
/* Items for patterns and replacements; <ge/rule.h> says what they mean. */
#define OPTIONAL GE_DSL_INFO_ITEM(ge_attr_bool(GE_RULE_OPTIONAL, true))
#define HANDLES(...) GE_DSL_INFO_ITEM(GE_DSL_STRINGS(GE_RULE_HANDLES, __VA_ARGS__))
#define ATTRS_OF(name) GE_DSL_INFO_ITEM(ge_attr_string(GE_RULE_ATTRS_OF, name))
