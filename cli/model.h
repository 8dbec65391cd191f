/* A graph in a session, with the tensors that go in and come out. */
#pragma once

#include <ge/ge.h>

typedef struct Input {
  const char *name;
  GeType declared;
  const GeTensor *fallback; /* the model's default, or NULL */
  GeTensor *tensor;         /* what the next run is fed, or NULL */
  bool random;
} Input;

typedef struct Model {
  GeSession *session;
  uint32_t id;
  GeGraph *graph;
  Input *inputs;
  int input_count;
  GeFeed *feeds; /* the inputs that have a tensor */
  int feed_count;
  char **output_names;
  GeTensor **outputs; /* the first run makes them, and later runs write into them */
  int output_count;
} Model;

/* It borrows the session, and takes over the graph even if it fails. */
Model *model_new(GeSession *session, uint32_t id, GeGraph *graph, GError **error);
/* Prints the session's warnings. */
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* Takes over the tensor. Fails if the input already has one. */
bool model_feed(Model *model, Input *input, GeTensor *tensor, GError **error);
/* Drops the inputs and outputs, so that the next run may have other shapes. */
void model_reset(Model *model);

bool model_build(Model *model, GError **error);
bool model_run(Model *model, GError **error);
bool model_trace(Model *model, GeTraceFunc trace, void *data, GError **error);
bool model_check_passes(Model *model, double tolerance, GError **error);
/* NULL until it is built. */
const GeGraph *model_compiled_graph(const Model *model);
