/* Reads protobuf messages field by field, in place and with no schema:
 *
 *   for (GeProto node = ge_proto_enter(graph); ge_proto_next(&node);) {
 *     if (node.field == NODE_NAME) name = ge_proto_text(&node);
 *   }
 *
 * The first error sticks to the file and ends every loop; reads then give zeros. */
#pragma once

#include <pb_decode.h>

#include "formats/files.h"

typedef struct GeProtoFile {
  GBytes *bytes;
  GStringChunk *texts;
  GError *error;
} GeProtoFile;

/* Maps the file, or sets its error. */
GeProtoFile ge_proto_file_open(const char *path);
void ge_proto_file_close(GeProtoFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GeProtoFile, ge_proto_file_close)

/* A place in a message. A copy reads on independently. */
typedef struct GeProto {
  GeProtoFile *file;
  pb_istream_t stream;
  const uint8_t *end;
  int depth;
  /* The current field: its contents as they lie in the file, and decoded if they are a number. */
  uint32_t field;
  pb_wire_type_t wire;
  GeSlice bytes;
  uint64_t bits;
} GeProto;

/* Before the first field of the file's message, or of the one that the current field holds. */
GeProto ge_proto_root(GeProtoFile *file);
GeProto ge_proto_enter(const GeProto *outer);
bool ge_proto_next(GeProto *message);
/* To the next field with this number. */
bool ge_proto_find(GeProto *message, uint32_t field);

/* The current field. */
int64_t ge_proto_int(const GeProto *message);
float ge_proto_float(const GeProto *message);
GeSlice ge_proto_bytes(const GeProto *message);
/* Owned by the file. A NUL, or a byte that is not UTF-8, is spelled \xNN. */
const char *ge_proto_text(const GeProto *message);
/* Of the next field with this number; "" if there is none. */
const char *ge_proto_text_in(GeProto message, uint32_t field);

/* The numbers in the current field, packed or not, each in turn as the current one of the result.
 * `wire` is their wire type. */
GeProto ge_proto_numbers(const GeProto *message, pb_wire_type_t wire);
bool ge_proto_next_number(GeProto *numbers);

/* Counts the numbers of a repeated field, and stores them unless `elements` is NULL. ONNX and
 * TensorFlow both list float32 and float64 as such, and any other element in a varint's low bytes.
 */
uint64_t ge_proto_elements(GeProto message, uint32_t field, GeDtype dtype, void *elements);
