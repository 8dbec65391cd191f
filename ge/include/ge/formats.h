/* Graphs and tensors in files. Errors name the file. What is returned belongs to the caller.
 *
 * Large tensors stay slices of the mapped file, so replace a file that is in use by renaming over
 * it, never by writing into it. The functions here save that way. */
#pragma once

#include <ge/env.h>
#include <ge/graph.h>

GE_BEGIN_DECLS

/* A JSON graph if the name ends in ".json", TensorFlow's if it ends in ".pb" and does not start as
 * an ONNX model does, and otherwise ONNX. `env` gives the ops. */
GeGraph *ge_graph_load(const GeEnv *env, const char *path, GError **error);

GeGraph *ge_graph_load_onnx(const GeEnv *env, const char *path, GError **error);

/* A binary GraphDef. It names no outputs, and what we lack becomes Unsupported nodes: pass the
 * result to ge_graph_select. */
GeGraph *ge_graph_load_tensorflow(const GeEnv *env, const char *path, GError **error);

GeGraph *ge_graph_load_json(const GeEnv *env, const char *path, GError **error);
/* Large tensors go to a safetensors file beside it. */
GE_MUST_CHECK bool ge_graph_save_json(const GeGraph *graph, const char *path, GError **error);

/* For Graphviz. Free it with g_free. */
char *ge_graph_to_dot(const GeGraph *graph);
/* As JSON, DOT or text, for a name that ends in ".json", ".dot" or ".txt". */
GE_MUST_CHECK bool ge_graph_save(const GeGraph *graph, const char *path, GError **error);

/* An ONNX TensorProto if the name ends in ".pb", otherwise npy. The result is aligned. If `name` is
 * not NULL it receives the name that the file gives, or NULL; free it with g_free. */
GeTensor *ge_tensor_load(const char *path, char **name, GError **error);
GE_MUST_CHECK bool ge_tensor_save_npy(const GeTensor *tensor, const char *path, GError **error);

GE_END_DECLS
