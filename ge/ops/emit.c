/* Steps that several decompositions take. */
#include "family.h"

GeValue *emit_cast(GeBuilder *builder, GeValue *value, GeDtype dtype) {
  if (ge_value_type(value)->dtype == dtype) return value;
  return GE_EMIT(builder, Cast, GE_INPUTS(value), ge_attr_dtype("to", dtype));
}

GeValue *emit_number(GeBuilder *builder, const GeValue *like, double number) {
  return ge_emit_scalar(builder, ge_value_type(like)->dtype, number);
}

GeValue *emit_reshape_like(GeBuilder *builder, GeValue *value, const GeValue *like) {
  const GeType *type = ge_value_type(like);
  return ge_emit_reshape(builder, value, type->dims, type->rank);
}

GeValue *emit_update(GeBuilder *builder, const GeOp *op, GeValue *value, GeValue *operand) {
  if (!operand) return value;
  /* Broadcasting two symbols gives a third size, even where we know it to be the first. */
  return emit_reshape_like(builder, ge_emit(builder, op, NULL, GE_INPUTS(value, operand), NULL),
                           value);
}

GeValue *emit_reduce(GeBuilder *builder, const GeOp *op, GeValue *value, unsigned axes) {
  Axes list = axes_of_mask(axes);
  return ge_emit(builder, op, NULL, GE_INPUTS(value),
                 GE_ATTRS(ge_attr_ints("axes", list.at, list.count)));
}

GeValue *emit_known_sizes(GeBuilder *builder, GeValue *value) {
  return ge_value_contents(value) ? value : GE_APPLY(builder, ReadSizes, value);
}

static bool has_late_contents(const GeValue *value) {
  const GeSize *contents = ge_value_contents(value);
  for (int64_t i = 0; contents && i < ge_type_count(ge_value_type(value)); i++) {
    if (ge_size_is_late(ge_node_sizes(ge_value_node(value)), contents[i])) return true;
  }
  return false;
}

void order_after_sizes(GeBuilder *builder, GeValue *value, const GeValue *sizes) {
  if (ge_builder_failed(builder) || !sizes || !has_late_contents(sizes)) return;
  /* If an outer block reads them, it is the If or While around the node that waits. */
  GeNode *earlier = ge_value_node(sizes);
  ge_node_add_control_input(ge_node_within(ge_value_node(value), ge_node_parent(earlier)), earlier);
}
