/* Turns a TensorFlow node into ours. Most need only a row of the table at the end. */
#include "formats/tf.h"

/* Attributes */

/* Sets the attribute of `spec` from the source's attribute `name`, if it has one. */
static void copy_attr(const GeTfImport *import, const GeAttrSpec *spec, const char *name) {
  static const GeTfField fields[GE_ATTR_STRINGS + 1] = {
      [GE_ATTR_BOOL] = GE_TF_BOOL,   [GE_ATTR_INT] = GE_TF_INT,       [GE_ATTR_DTYPE] = GE_TF_TYPE,
      [GE_ATTR_FLOAT] = GE_TF_FLOAT, [GE_ATTR_STRING] = GE_TF_STRING, [GE_ATTR_INTS] = GE_TF_LIST,
  };
  GeAttr attr = spec->fallback;
  GeTfField field = fields[attr.kind];
  GeProto value;
  if (!ge_tf_find_attr(import->source, name, field, &value)) return;
  g_autoptr(GArray) list =
      field == GE_TF_LIST ? ge_tf_numbers(import->source, name, GE_TF_INT) : NULL;
  if (list) {
    attr = ge_attr_ints(attr.name, (int64_t *)list->data, (int)list->len);
  } else if (field == GE_TF_STRING) {
    attr.s = ge_proto_text(&value);
  } else if (field == GE_TF_FLOAT) {
    attr.f = ge_proto_float(&value);
  } else if (field == GE_TF_TYPE) {
    GeDtype dtype;
    ge_tf_dtype(ge_proto_int(&value), &dtype);
    attr.i = dtype;
  } else {
    attr.i = ge_proto_int(&value);
  }
  /* Leaving out what changes nothing leaves rules less to handle. */
  if (spec->required || !ge_attr_equal(&attr, ge_node_attr(import->node, attr.name))) {
    ge_node_set_attr(import->node, attr);
  }
}

static void copy_attrs(const GeTfImport *import) {
  static const struct {
    const char *ours, *theirs;
  } synonyms[] = {
      {"axes", "squeeze_dims"}, {"keepdims", "keep_dims"}, {"to", "DstT"},
      {"transpose_a", "adj_x"}, {"transpose_b", "adj_y"},
  };
  for (const GeAttrSpec *spec = ge_node_op(import->node)->attrs; spec && spec->fallback.kind;
       spec++) {
    copy_attr(import, spec, spec->fallback.name);
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++) {
      if (g_str_equal(synonyms[i].ours, spec->fallback.name)) {
        copy_attr(import, spec, synonyms[i].theirs);
      }
    }
  }
}

/* What we lack for an attribute's value, in any op that has it; or NULL. */
static const char *find_lacking_form(const GeTfNode *source) {
  if (ge_tf_number(source, "batch_dims", GE_TF_INT, 0)) return "batch_dims";
  if (!ge_tf_number(source, "update_slots", GE_TF_BOOL, true)) return "update_slots=false";
  if (g_str_has_suffix(ge_tf_string(source, "data_format"), "_VECT_C")) return "vectored channels";
  for (const char *const *name = GE_NAMES("dtype", "DstT", "out_type", "output_type"); *name;
       name++) {
    GeProto value;
    GeDtype dtype;
    const char *lacking = ge_tf_find_attr(source, *name, GE_TF_TYPE, &value)
                              ? ge_tf_dtype(ge_proto_int(&value), &dtype)
                              : NULL;
    if (lacking) return lacking;
  }
  return NULL;
}

/* Converters */

static void pass_through(const GeTfImport *import, const GeOp *op, const GeAttr *presets) {
  ge_node_set_op(import->node, op);
  ge_tf_read_all(import);
  for (; presets && presets->name; presets++) ge_node_set_attr(import->node, *presets);
  copy_attrs(import);
  if (!(op->traits & GE_OP_MANY_OUTPUTS)) return;
  for (const char *const *name = GE_NAMES("N", "num", "num_split"); *name; name++) {
    int64_t count = ge_tf_number(import->source, *name, GE_TF_INT, 1);
    if (count < 1 || count > G_MAXUINT16) {
      ge_tf_complain(import, "would have %" G_GINT64_FORMAT " outputs", count);
    } else {
      ge_node_grow_outputs(import->node, (int)count);
    }
  }
}

/* For a node with no inputs, which declares its type. False if it is refused. */
static bool read_declared_type(const GeTfImport *import, GeType *type) {
  GeProto shape;
  *type = (GeType){.rank = GE_RANK_UNKNOWN};
  const char *lacking =
      ge_tf_dtype(ge_tf_number(import->source, "dtype", GE_TF_TYPE, 0), &type->dtype);
  if (!lacking && ge_tf_find_attr(import->source, "shape", GE_TF_SHAPE, &shape)) {
    lacking = ge_tf_read_shape(ge_proto_enter(&shape), type);
  }
  if (lacking) ge_tf_refuse(import, lacking);
  return !lacking;
}

static void declare(GeNode *node, const GeOp *op, const GeType *type) {
  ge_node_set_op(node, op);
  ge_node_set_attr(node, ge_attr_dtype("dtype", type->dtype));
  if (type->rank >= 0) ge_node_set_attr(node, ge_attr_sizes("shape", type->dims, type->rank));
}

static void convert_placeholder(GeTfImport *import) {
  /* Until this version, an unknown shape was written as an empty one. */
  enum { VERSION_OF_SCALAR_PLACEHOLDERS = 22 };
  GeType type;
  if (import->scope->caller) {
    ge_tf_refuse(import, "in a function");
  } else if (read_declared_type(import, &type)) {
    if (type.rank == 0 && import->scope->model->source->version < VERSION_OF_SCALAR_PLACEHOLDERS) {
      type.rank = GE_RANK_UNKNOWN;
    }
    declare(import->node, &ge_op_Data, &type);
  }
}

static void convert_variable(GeTfImport *import) {
  /* TensorFlow's mark for a variable that no other node shares. */
  static const char anonymous[] = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  GeType type;
  if (!read_declared_type(import, &type)) return;
  if (ge_type_count(&type) < 0) {
    ge_tf_refuse(import, "an unknown shape");
    return;
  }
  declare(import->node, &ge_op_Variable, &type);
  const char *name = ge_tf_string(import->source, "shared_name");
  if (!*name || g_str_equal(name, anonymous)) name = ge_node_name(import->node);
  ge_node_set_attr(import->node, ge_attr_string("name", name));
}

static void convert_const(GeTfImport *import) {
  GeProto value;
  if (!ge_tf_find_attr(import->source, "value", GE_TF_TENSOR, &value)) {
    ge_tf_complain(import, "has no value");
    return;
  }
  GeType type;
  g_autoptr(GeTensor) tensor = NULL;
  const char *lacking = ge_tf_read_tensor(ge_proto_enter(&value), &type, &tensor);
  g_prefix_error(import->scope->model->error, "node '%s': ", ge_node_name(import->node));
  if (lacking) ge_tf_refuse(import, lacking);
  if (!tensor) return;
  GeNode *constant = import->node;
  if (ge_tensor_type(tensor)->rank == type.rank) {
    ge_node_set_op(constant, &ge_op_Const);
  } else {
    constant = ge_tf_add_step(import, import->scope->block, &ge_op_Const);
    ge_tf_wait(import, constant);
    ge_node_set_op(import->node, &ge_op_Expand);
    ge_node_set_attr(import->node, ge_attr_sizes("shape", type.dims, type.rank));
    ge_node_set_input(import->node, 0, ge_node_output(constant, 0));
  }
  ge_node_set_attr(constant, ge_attr_tensor("value", tensor));
}

/* On the last axis it is a plain Add, which rules and engines know. */
static void convert_bias_add(GeTfImport *import) {
  bool channels_first = g_str_has_prefix(ge_tf_string(import->source, "data_format"), "NC");
  pass_through(import, channels_first ? &ge_op_TfBiasAdd : &ge_op_Add, NULL);
}

/* The read is made here, however far the handle has come. */
static void convert_resource_gather(GeTfImport *import) {
  GeNode *read = ge_tf_add_step(import, import->scope->block, &ge_op_ReadVariable);
  ge_tf_read(import, read, 0, 0);
  ge_tf_wait(import, read);
  ge_node_set_op(import->node, &ge_op_Gather);
  ge_node_set_input(import->node, 0, ge_node_output(read, 0));
  ge_tf_read(import, import->node, 1, 1);
}

/* Some TensorFlow ops, and the op that takes their inputs and those attributes that it also has;
 * or else their converter. */
typedef struct Row {
  const char *const *names;
  const GeOp *op;
  const GeAttr *presets; /* the source's own attributes win */
  void (*convert)(GeTfImport *import);
} Row;

/* clang-format off */
#define AS(op, ...) GE_NAMES(__VA_ARGS__), &ge_op_##op
#define SAME(op) {AS(op, #op)}
#define SAME_AND_REF(op) SAME(op), SAME(Ref##op)
#define COMPOSITE(op) {AS(Tf##op, #op)}
#define UPDATE(op) {AS(op, #op, "Resource" #op)}
#define REDUCTION(op, ...) \
  {AS(op, __VA_ARGS__), GE_ATTRS({"keepdims", GE_ATTR_BOOL}, TRUE_ATTR("noop_with_empty_axes"))}
#define RANDOM(name, how) {AS(TfRandom, name), GE_ATTRS({"distribution", GE_ATTR_STRING, .s = (how)})}
#define BY(converter, ...) {GE_NAMES(__VA_ARGS__), .convert = (converter)}
#define TRUE_ATTR(name) {name, GE_ATTR_BOOL, .i = true}
#define FLOAT_ATTR(name, value) {name, GE_ATTR_FLOAT, .f = (value)}

static const Row rows[] = {
    /* Structure */
    BY(convert_placeholder, "Placeholder", "PlaceholderV2"),
    BY(convert_const, "Const"),
    {AS(Identity, "Identity", "RefIdentity", "PlaceholderWithDefault", "StopGradient",
        "PreventGradient", "Snapshot", "GuaranteeConst", "EnsureShape", "DebugGradientIdentity")},
    BY(ge_tf_convert_identity_n, "IdentityN"),
    SAME(NoOp),

    /* Control flow */
    SAME_AND_REF(Enter), SAME_AND_REF(Merge), SAME_AND_REF(Switch), SAME_AND_REF(NextIteration),
    SAME_AND_REF(Exit), SAME(LoopCond), SAME(ControlTrigger),
    BY(ge_tf_convert_call, "PartitionedCall", "StatefulPartitionedCall"),
    BY(ge_tf_convert_if, "If", "StatelessIf"),
    BY(ge_tf_convert_while, "While", "StatelessWhile"),
    BY(ge_tf_convert_assert, "Assert"),

    /* State */
    BY(convert_variable, "Variable", "VariableV2", "VarHandleOp"),
    {AS(ReadVariable, "ReadVariableOp")},
    {AS(IsInitialized, "IsVariableInitialized", "VarIsInitializedOp")},
    {AS(Assign, "Assign", "AssignVariableOp")},
    {AS(AssignAdd, "AssignAdd", "AssignAddVariableOp")},
    {AS(AssignSub, "AssignSub", "AssignSubVariableOp")},
    UPDATE(ApplyGradientDescent), UPDATE(ApplyMomentum), UPDATE(ApplyAdagrad), UPDATE(ApplyRMSProp),
    UPDATE(ApplyAdam),
    RANDOM("RandomUniform", "uniform"), RANDOM("RandomStandardNormal", "normal"),
    RANDOM("TruncatedNormal", "truncated"),

    /* Element-wise */
    {AS(Add, "Add", "AddV2", "BiasAddV1")}, {AS(Sum, "AddN")}, SAME(Sub), SAME(Mul), SAME(Pow),
    {AS(Div, "Div", "RealDiv", "TruncateDiv")}, {AS(Rem, "Mod", "TruncateMod")},
    {AS(Mod, "FloorMod")}, {AS(Min, "Minimum")}, {AS(Max, "Maximum")}, {AS(Round, "Round", "Rint")},
    {AS(Reciprocal, "Reciprocal", "Inv")}, SAME(Cast), SAME(Neg), SAME(Abs), SAME(Sign), SAME(Floor),
    SAME(Ceil), SAME(Sqrt), SAME(Exp), SAME(Log), SAME(Sin), SAME(Cos), SAME(Erf),
    COMPOSITE(Square), COMPOSITE(Rsqrt), COMPOSITE(Log1p), COMPOSITE(Expm1), COMPOSITE(Erfc),
    COMPOSITE(SquaredDifference), COMPOSITE(FloorDiv), COMPOSITE(DivNoNan), COMPOSITE(MulNoNan),
    COMPOSITE(ClipByValue), COMPOSITE(SqrtGrad), COMPOSITE(RsqrtGrad), COMPOSITE(ReciprocalGrad),

    /* Comparisons and logic */
    SAME(Equal), COMPOSITE(NotEqual), SAME(Less), SAME(Greater), {AS(LessOrEqual, "LessEqual")},
    {AS(GreaterOrEqual, "GreaterEqual")}, {AS(IsNaN, "IsNan")}, COMPOSITE(IsInf),
    COMPOSITE(IsFinite), {AS(Not, "LogicalNot")}, {AS(And, "LogicalAnd")}, {AS(Or, "LogicalOr")},
    COMPOSITE(Select), {AS(Where, "SelectV2")},

    /* Activations */
    SAME(Relu), SAME(Elu), SAME(Sigmoid), SAME(Tanh), SAME(Softplus), COMPOSITE(Selu),
    COMPOSITE(Softsign), SAME(Softmax), SAME(LogSoftmax),
    {AS(Clamp, "Relu6"), GE_ATTRS(FLOAT_ATTR("alpha", 0), FLOAT_ATTR("beta", 6))},
    {AS(LeakyRelu, "LeakyRelu"), GE_ATTRS(FLOAT_ATTR("alpha", 0.2))},
    COMPOSITE(ReluGrad), COMPOSITE(Relu6Grad), COMPOSITE(LeakyReluGrad), COMPOSITE(EluGrad),
    COMPOSITE(SeluGrad), COMPOSITE(SigmoidGrad), COMPOSITE(TanhGrad), COMPOSITE(SoftplusGrad),
    COMPOSITE(SoftsignGrad),

    /* Reductions */
    REDUCTION(ReduceSum, "Sum"), REDUCTION(ReduceMean, "Mean"), REDUCTION(ReduceProd, "Prod"),
    REDUCTION(ReduceMax, "Max", "Any"), REDUCTION(ReduceMin, "Min", "All"),
    COMPOSITE(ArgMax), COMPOSITE(ArgMin), COMPOSITE(L2Loss), COMPOSITE(UnsortedSegmentSum),

    /* Shapes */
    {AS(TfShapeN, "Shape", "ShapeN", "VariableShape")}, COMPOSITE(Size), COMPOSITE(Rank),
    {AS(Reshape, "Reshape"), GE_ATTRS(TRUE_ATTR("allowzero"))}, SAME(Squeeze),
    {AS(Unsqueeze, "ExpandDims")}, {AS(Expand, "BroadcastTo")}, COMPOSITE(Transpose), SAME(Tile),
    SAME(Range), COMPOSITE(Fill), COMPOSITE(ZerosLike), COMPOSITE(OnesLike), COMPOSITE(OneHot),
    COMPOSITE(BroadcastGradientArgs), COMPOSITE(ConcatOffset), COMPOSITE(DynamicStitch),
    COMPOSITE(InvertPermutation),

    /* Cutting and joining */
    COMPOSITE(Slice), COMPOSITE(StridedSlice), COMPOSITE(StridedSliceGrad), COMPOSITE(ReverseV2),
    COMPOSITE(Split), COMPOSITE(SplitV), COMPOSITE(Unpack), COMPOSITE(Pack), COMPOSITE(ConcatV2),
    {AS(TfPad, "Pad", "PadV2", "MirrorPad")}, SAME(Gather), COMPOSITE(GatherV2),
    BY(convert_resource_gather, "ResourceGather"),

    /* Layers */
    {AS(MatMul, "MatMul", "BatchMatMul", "BatchMatMulV2")},
    BY(convert_bias_add, "BiasAdd"), COMPOSITE(BiasAddGrad),
    {AS(TfConv, "Conv2D", "Conv3D")},
    {AS(TfConvBackpropInput, "Conv2DBackpropInput", "Conv3DBackpropInputV2")},
    {AS(TfConvBackpropFilter, "Conv2DBackpropFilter", "Conv3DBackpropFilterV2")},
    {AS(TfConv, "DepthwiseConv2dNative"), GE_ATTRS(TRUE_ATTR("depthwise"))},
    {AS(TfConvBackpropInput, "DepthwiseConv2dNativeBackpropInput"), GE_ATTRS(TRUE_ATTR("depthwise"))},
    {AS(TfConvBackpropFilter, "DepthwiseConv2dNativeBackpropFilter"),
     GE_ATTRS(TRUE_ATTR("depthwise"))},
    {AS(TfMaxPool, "MaxPool", "MaxPool3D")}, {AS(TfMaxPoolGrad, "MaxPoolGrad", "MaxPool3DGrad")},
    {AS(TfAvgPool, "AvgPool", "AvgPool3D")}, {AS(TfAvgPoolGrad, "AvgPoolGrad", "AvgPool3DGrad")},
    {AS(TfFusedBatchNorm, "FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")},
    {AS(TfFusedBatchNormGrad, "FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3")},
    COMPOSITE(SoftmaxCrossEntropyWithLogits), COMPOSITE(SparseSoftmaxCrossEntropyWithLogits),
};
/* clang-format on */

static const Row *find_row(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    if (g_strv_contains(rows[i].names, name)) return &rows[i];
  }
  return NULL;
}

void ge_tf_convert(GeTfImport *import) {
  const GeTfModel *model = import->scope->model;
  const char *name = import->source->op;
  const Row *row = find_row(name);
  g_autofree char *custom_name = row ? NULL : g_strconcat("tensorflow.", name, NULL);
  const GeOp *op = row ? row->op : ge_env_find_op(model->env, custom_name);
  const char *lacking = row || op ? find_lacking_form(import->source) : NULL;
  if (g_hash_table_contains(model->source->library, name)) {
    ge_tf_convert_call(import);
  } else if (lacking || (!row && !op)) {
    ge_tf_refuse(import, lacking);
  } else if (op) {
    pass_through(import, op, row ? row->presets : NULL);
  } else {
    row->convert(import);
  }
}
