/* An environment holds the ops, passes and engines that sessions use. There are no globals.
 *
 * It borrows the records that it is given, which must outlive it. Fill it before making a session;
 * from then on any thread may read it. */
#pragma once

#include <ge/options.h>

GE_BEGIN_DECLS

/* With the built-in ops, and no pass or engine. */
GeEnv *ge_env_new(void);
/* With everything built in. */
GeEnv *ge_env_new_default(void);
GeEnv *ge_env_ref(GeEnv *env);
void ge_env_unref(GeEnv *env);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeEnv, ge_env_unref)

/* Each fails if the name is taken. */
GE_MUST_CHECK bool ge_env_add_op(GeEnv *env, const GeOp *op, GError **error);
/* Before the pass named `before`. With NULL, it goes to the environment's place for new passes. */
GE_MUST_CHECK bool ge_env_add_pass(GeEnv *env, const GePass *pass, const char *before,
                                   GError **error);
GE_MUST_CHECK bool ge_env_add_pass_after(GeEnv *env, const GePass *pass, const char *after,
                                         GError **error);
/* That place is before the pass of this name, or last if there is none. In the default environment
 * it is "simplify": types are known, and nothing is yet fused or decomposed. */
void ge_env_set_place_for_passes(GeEnv *env, const char *before);
/* Unless the option "engines" says otherwise, a later engine is preferred to an earlier one. */
GE_MUST_CHECK bool ge_env_add_engine(GeEnv *env, const GeEngine *engine, GError **error);
/* The engine that folds constants. It must run every primitive, on any strides. */
void ge_env_set_evaluator(GeEnv *env, const GeEngine *engine);

/* Observers are called in the order that they were added. */
void ge_env_add_observer(GeEnv *env, const GeObserver *observer);

/* Each returns NULL if there is none. */
const GeOp *ge_env_find_op(const GeEnv *env, const char *name);
const GeEngine *ge_env_find_engine(const GeEnv *env, const char *name);
const GeEngine *ge_env_evaluator(const GeEnv *env);
const GePass *ge_env_find_pass(const GeEnv *env, const char *name);
const GeObserver *ge_env_observer_at(const GeEnv *env, int index);
/* In the order that they run. */
const GePass *ge_env_pass_at(const GeEnv *env, int index);
/* In order of preference. */
const GeEngine *ge_env_engine_at(const GeEnv *env, int index);
/* The session's own, then the engines'. */
const GeOptionSpec *ge_env_option_at(const GeEnv *env, int index);

GE_END_DECLS
