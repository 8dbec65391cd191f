/* What a session keeps between runs: variables and queues. Any thread may call these. */
#pragma once

#include <ge/session.h>

GE_BEGIN_DECLS

/* Variables are shared by name between a session's graphs, and outlive them. A run holds those that
 * it uses from start to end, and these calls wait for it; reading one waits only until the run
 * ends or blocks on a queue. Names that begin with "ge/" are the session's own. */

#define GE_VARIABLE_GLOBAL_STEP \
  "ge/global_step" /* int64: the steps that looping graphs have done */
#define GE_VARIABLE_LOOP_LIMIT "ge/iterations_per_loop"
#define GE_VARIABLE_LOOP_COUNTER "ge/loop_counter" /* the number of the step, from 1 */
#define GE_VARIABLE_LOOP_INCREMENT "ge/loop_increment"
#define GE_VARIABLE_LOOP_RESET "ge/loop_reset"

/* Copies the contents. A new name makes a variable; otherwise the type must be the variable's. */
GE_MUST_CHECK bool ge_session_set_variable(GeSession *session, const char *name,
                                           const GeTensor *contents, GError **error);
/* Gives the caller a copy. It is an error if the variable is not initialised. */
GeTensor *ge_session_get_variable(GeSession *session, const char *name, GError **error);
/* Sorted. Free the list with g_strfreev. */
char **ge_session_variable_names(GeSession *session);

/* A queue carries batches, each a list of tensors, into IteratorGetNext or out of Enqueue. */
typedef struct GeQueue GeQueue;

/* `types` describes a batch; a size of -1 may differ from batch to batch. A push waits while the
 * queue holds `capacity` batches; 0 means no bound. The session owns the queue. */
GeQueue *ge_session_add_queue(GeSession *session, const char *name, const GeType *types, int count,
                              int capacity, GError **error);

/* Takes a reference to each tensor, which must not change afterwards. Fails if it is closed. */
GE_MUST_CHECK bool ge_queue_push(GeQueue *queue, GeTensor *const *batch, GError **error);
/* Waits for a batch and gives the caller its tensors. False once the queue is closed and empty. */
GE_MUST_CHECK bool ge_queue_pop(GeQueue *queue, GeTensor **batch);
/* How many batches it holds now. */
int ge_queue_length(GeQueue *queue);
/* Marks the end of the data. What it holds can still be taken. */
void ge_queue_close(GeQueue *queue);
/* Lets a closed queue take more, for another epoch. */
void ge_queue_reopen(GeQueue *queue);

/* Gives the queue the tensors of one batch. Returns false at the end of the data, or with an error,
 * which fails the run that comes to need the batch. */
typedef bool (*GeBatchFunc)(GeTensor **batch, void *data, GError **error);
/* Keeps a bounded queue full from a thread of its own, until `source` ends or the queue is closed;
 * the queue is then closed. `free_data` may be NULL. */
GE_MUST_CHECK bool ge_queue_feed_from(GeQueue *queue, GeBatchFunc source, void *data,
                                      GDestroyNotify free_data, GError **error);

GE_END_DECLS
