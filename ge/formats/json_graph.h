/* What the parts of the JSON graph format share. docs/formats.md describes the format. */
#pragma once

#include <ge/ge.h>

#include "formats/json.h"
#include "formats/safetensors.h"

#define GE_JSON_FORMAT "geflow-graph"
enum { GE_JSON_VERSION = 1 };

typedef struct GeJsonWriter {
  const GeSizes *sizes;
  GTree *size_refs;         /* each size that is not constant -> what stands for it in the text */
  GArray *weights;          /* of GeNamedTensor: the tensors too large for the text */
  GHashTable *weight_of;    /* each of those tensors -> its name */
  GHashTable *weight_names; /* the set that owns the names */
} GeJsonWriter;

/* It notes the first error, as the readers of json.h do. */
typedef struct GeJsonReader {
  const GeEnv *env;
  GeGraph *graph;
  GArray *sizes;       /* of GeSize: the file's table, as far as it has been read */
  GHashTable *weights; /* name -> GeTensor; NULL if the file names none */
  GError **error;
} GeJsonReader;

/* Sizes (json_sizes.c) */

GTree *ge_json_size_refs_new(void);
GeJson *ge_json_new_size(GeJsonWriter *writer, GeSize size);
GeJson *ge_json_new_sizes(GeJsonWriter *writer, const GeSize *sizes, int count);
/* Defines the sizes written so far, and completes what stands for them. */
GeJson *ge_json_new_size_table(GeJsonWriter *writer);

void ge_json_read_size_table(GeJsonReader *reader, GeJson *table);
GeSize ge_json_size(GeJsonReader *reader, GeJson *value);
/* Reads at most `room` sizes, and returns how many. */
int ge_json_sizes(GeJsonReader *reader, GeJson *list, GeSize *sizes, int room);

/* Attributes and runtime info (json_attrs.c) */

GeDtype ge_json_dtype(GeJson *value, GError **error);
/* Add "attrs" and "info" to the object of a node, or read them from it. */
void ge_json_write_attrs(GeJsonWriter *writer, const GeNode *node, GeJson *object);
void ge_json_read_attrs(GeJsonReader *reader, GeNode *node, GeJson *object);

/* Tensors (json_tensors.c) */

/* A large one joins the writer's weights, under a name made from its node's and attribute's. */
GeJson *ge_json_new_tensor(GeJsonWriter *writer, const GeTensor *tensor, const char *node,
                           const char *attr);
/* The caller gets a reference. */
GeTensor *ge_json_tensor(GeJsonReader *reader, GeJson *object);

/* What passes have found out (json_progress.c). Each adds keys to an object, or reads them. */

void ge_json_write_value_progress(const GeValue *value, GeJson *object);
void ge_json_read_value_progress(GeJsonReader *reader, GeValue *value, GeJson *object);
void ge_json_write_node_progress(GeJsonWriter *writer, const GeNode *node, GeJson *object);
void ge_json_read_node_progress(GeJsonReader *reader, GeNode *node, GeJson *object);
void ge_json_write_graph_progress(GeJsonWriter *writer, const GeGraph *graph, GeJson *document);
void ge_json_read_graph_progress(GeJsonReader *reader, GeJson *document);

/* Nodes (json_write.c and json_read.c) */

GeJson *ge_json_new_nodes(GeJsonWriter *writer, const GeBlock *block, int depth);
void ge_json_read_nodes(GeJsonReader *reader, GeJson *nodes);
