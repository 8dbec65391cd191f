/* Rewrite rules and their driver. Rules are usually written with DEF_RULE, from <ge/dsl.h>.
 *
 * A pattern is a graph with one sink, its root. A node with no op stands for any value, and a
 * Const of one element for that number in any type. The driver
 * owns safety: it refuses a match that has a stateful node or a control edge, crosses a block,
 * stream or engine, hides a value that something else reads, drops an input or attribute that the
 * rule does not mention, or changes the root's type. */
#pragma once

#include <ge/builder.h>

GE_BEGIN_DECLS

typedef struct GeRule GeRule;
typedef struct GeMatch GeMatch;
/* Describes a rule by calling the functions below. */
typedef void (*GeRuleFunc)(GeRule *rule);

/* Runtime info that gives a node of a pattern or replacement more to say. */
#define GE_RULE_ANY_OF "any_of"     /* STRING: the ops that it matches, as in "(Relu, Gelu)" */
#define GE_RULE_OPTIONAL "optional" /* BOOL: it may be absent, with input 0 in its place */
#define GE_RULE_HANDLES "handles"   /* STRINGS: attributes that the callbacks deal with; "*": all */
#define GE_RULE_ATTRS_OF "attrs_of" /* STRING: the matched node whose attributes it takes */

/* The rule owns both graphs. */
GeGraph *ge_rule_pattern(GeRule *rule, const char *name);
/* Its node with the root's name takes the root's place. Nodes with no op are the matched values. */
GeGraph *ge_rule_replacement(GeRule *rule);
void ge_rule_where(GeRule *rule, bool (*predicate)(const GeMatch *match));
/* Instead of a replacement graph: one of the matched values. */
void ge_rule_replace_with(GeRule *rule, const char *name);
/* Instead of a replacement graph: a function that emits the new root, or returns NULL to decline.
 */
void ge_rule_replace_by(GeRule *rule, GeValue *(*build)(const GeMatch *match, GeBuilder *builder));

/* What a name in the pattern matched; NULL if it, or the node that reads it, is absent. */
GeValue *ge_match_value(const GeMatch *match, const char *name);
GeNode *ge_match_node(const GeMatch *match, const char *name);
const GeType *ge_match_type(const GeMatch *match, const char *name);
int ge_match_rank(const GeMatch *match, const char *name);

/* Why a rule does not fire with `node` as its root, or NULL if it would. `engine` is as below. It
 * leaves the graph as it was. Free the text with g_free. */
char *ge_rule_why_not(GeRuleFunc rule, GeNode *node, const GeEngine *engine, void *engine_state);

/* Applies rules, the first that fits at each node, until none does. With an `engine`, only its
 * nodes match, and it must claim the new ones. Returns the number of rewrites, or -1 on an error.
 */
int ge_graph_rewrite(GeGraph *graph, const GeRuleFunc *rules, const GeEngine *engine,
                     void *engine_state, GError **error);

GE_END_DECLS
