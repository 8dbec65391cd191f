#include "formats/protobuf.h"

#include <string.h>

/* A nested block takes three messages: node, attribute and graph. */
enum { MAX_DEPTH = 3 * GE_MAX_NESTING + 8 };

GeProtoFile ge_proto_file_open(const char *path) {
  GeProtoFile file = {.texts = g_string_chunk_new(1 << 14)};
  file.bytes = ge_file_map(path, &file.error);
  return file;
}

void ge_proto_file_close(GeProtoFile *file) {
  g_clear_pointer(&file->bytes, g_bytes_unref);
  g_clear_pointer(&file->texts, g_string_chunk_free);
  g_clear_error(&file->error);
}

static GeProto open_slice(GeProtoFile *file, GeSlice slice, int depth) {
  return (GeProto){.file = file,
                   .stream = pb_istream_from_buffer(slice.data, slice.size),
                   .end = slice.size ? slice.data + slice.size : slice.data,
                   .depth = depth};
}

static const uint8_t *position(const GeProto *message) {
  return message->end - message->stream.bytes_left;
}

static bool fail_damaged(const GeProto *message, const char *cause) {
  if (message->file->error) return false;
  ge_note(&message->file->error, GE_ERROR_FORMAT, "the file is damaged near byte %td: %s",
          position(message) - ge_slice_of(message->file->bytes).data, cause);
  return false;
}

/* Only the outermost message can be cut short; an inner one lies within a length that held. */
static bool fail_overrun(const GeProto *message) {
  if (message->depth > 0) return fail_damaged(message, "a field runs past the end of its message");
  ge_note(&message->file->error, GE_ERROR_FORMAT,
          "the file is truncated: it ends in the middle of a field, after %zu bytes",
          g_bytes_get_size(message->file->bytes));
  return false;
}

static bool fail_number(const GeProto *message) {
  if (message->stream.bytes_left == 0) return fail_overrun(message);
  return fail_damaged(message, "a number is too long");
}

static bool expect_wire(const GeProto *message, pb_wire_type_t wire) {
  return message->wire == wire || fail_damaged(message, "a field has the wrong type");
}

GeProto ge_proto_root(GeProtoFile *file) {
  return open_slice(file, file->bytes ? ge_slice_of(file->bytes) : (GeSlice){0}, 0);
}

GeProto ge_proto_enter(const GeProto *outer) {
  if (outer->depth == MAX_DEPTH) {
    ge_note(&outer->file->error, GE_ERROR_LIMIT, "messages nest more than %d deep", MAX_DEPTH);
  }
  return open_slice(outer->file, ge_proto_bytes(outer), outer->depth + 1);
}

static bool read_contents(GeProto *message) {
  pb_istream_t *stream = &message->stream;
  message->bits = 0;
  switch (message->wire) {
    case PB_WT_VARINT:
      return pb_decode_varint(stream, &message->bits) || fail_number(message);
    case PB_WT_32BIT:
      return pb_decode_fixed32(stream, &message->bits) || fail_overrun(message);
    case PB_WT_64BIT:
      return pb_decode_fixed64(stream, &message->bits) || fail_overrun(message);
    case PB_WT_STRING:
      if (!pb_decode_varint(stream, &message->bits)) return fail_number(message);
      message->bytes = (GeSlice){position(message), message->bits};
      return pb_read(stream, NULL, message->bytes.size) || fail_overrun(message);
    default:
      return fail_damaged(message, "a field has no known type");
  }
}

bool ge_proto_next(GeProto *message) {
  if (message->file->error || message->stream.bytes_left == 0) return false;
  bool ended;
  if (!pb_decode_tag(&message->stream, &message->wire, &message->field, &ended)) {
    return fail_number(message);
  }
  if (message->field == 0) return fail_damaged(message, "a field has no number");
  const uint8_t *start = position(message);
  if (!read_contents(message)) return false;
  if (message->wire != PB_WT_STRING) message->bytes = (GeSlice){start, position(message) - start};
  return true;
}

bool ge_proto_find(GeProto *message, uint32_t field) {
  while (ge_proto_next(message)) {
    if (message->field == field) return true;
  }
  return false;
}

int64_t ge_proto_int(const GeProto *message) {
  return expect_wire(message, PB_WT_VARINT) ? (int64_t)message->bits : 0;
}

float ge_proto_float(const GeProto *message) {
  float number = 0;
  if (expect_wire(message, PB_WT_32BIT)) memcpy(&number, &message->bits, sizeof number);
  return number;
}

GeSlice ge_proto_bytes(const GeProto *message) {
  return expect_wire(message, PB_WT_STRING) ? message->bytes : (GeSlice){message->end, 0};
}

/* Escapes, unlike replacement characters, keep different names different. */
const char *ge_proto_text(const GeProto *message) {
  GeSlice bytes = ge_proto_bytes(message);
  const char *rest = (const char *)bytes.data, *end = rest + bytes.size, *bad;
  if (g_utf8_validate_len(rest, bytes.size, NULL)) {
    return g_string_chunk_insert_len(message->file->texts, rest, end - rest);
  }
  g_autoptr(GString) text = g_string_new(NULL);
  for (; !g_utf8_validate_len(rest, end - rest, &bad); rest = bad + 1) {
    g_string_append_len(text, rest, bad - rest);
    g_string_append_printf(text, "\\x%02x", (uint8_t)*bad);
  }
  g_string_append_len(text, rest, end - rest);
  return g_string_chunk_insert(message->file->texts, text->str);
}

/* The bytes of a lone number are a packed list of one. */
GeProto ge_proto_numbers(const GeProto *message, pb_wire_type_t wire) {
  if (message->wire != PB_WT_STRING) expect_wire(message, wire);
  GeProto numbers = open_slice(message->file, message->bytes, message->depth + 1);
  numbers.wire = wire;
  return numbers;
}

bool ge_proto_next_number(GeProto *numbers) {
  return !numbers->file->error && numbers->stream.bytes_left > 0 && read_contents(numbers);
}

uint64_t ge_proto_elements(GeProto message, uint32_t field, GeDtype dtype, void *elements) {
  pb_wire_type_t wire = dtype == GE_FLOAT32   ? PB_WT_32BIT
                        : dtype == GE_FLOAT64 ? PB_WT_64BIT
                                              : PB_WT_VARINT;
  size_t size = ge_dtype_size(dtype);
  uint64_t count = 0;
  while (ge_proto_find(&message, field)) {
    for (GeProto list = ge_proto_numbers(&message, wire); ge_proto_next_number(&list); count++) {
      uint64_t bits = dtype == GE_BOOL ? list.bits != 0 : list.bits;
      if (elements) memcpy((char *)elements + count * size, &bits, size);
    }
  }
  return count;
}

const char *ge_proto_text_in(GeProto message, uint32_t field) {
  return ge_proto_find(&message, field) ? ge_proto_text(&message) : "";
}
