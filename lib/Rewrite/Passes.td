include "mlir/Pass/PassBase.td"

// docs/rewrites.md is generated from the rewrites below, in this order, which
// is also the order in which the stage runs them.
class RewritePass<string rewrite>
    : Pass<"tosac-" # rewrite, "::mlir::ModuleOp"> {
  let options = [
    Option<"policy", "policy", "std::string", /*default=*/"",
           "always, never or if-unsupported, in place of the profile's policy">
  ];
  let dependentDialects = ["::mlir::tensor::TensorDialect",
                           "::mlir::tosa::TosaDialect"];
}

def CastIntoTransposePass : RewritePass<"cast-into-transpose"> {
  let summary = "Folds a cast that forgets sizes into a transpose";
  let description = [{
    A `tensor.cast` that only forgets sizes folds into the `tosa.transpose`
    after it. The static type then flows on through TOSA ops,
    `tensor.extract_slice`, `tensor.collapse_shape` and the entry function's
    results. A cast stays in front of any other user, such as `scf.yield` or an
    op of an unknown dialect.

    It declines a cast that asserts a size which its input lacks.
  }];
}

def NarrowI64Pass : RewritePass<"narrow-i64"> {
  let summary = "Computes in i32 what the model computes in i64";
  let description = [{
    Each connected group of i64 ops becomes i32 ops. The function's signature
    stays, so a cast stands at each i64 input and output.

    Constants, and values computed from narrower types, are proved to fit.
    **Inputs of type i64, and values computed from them, are assumed to fit 32
    bits**, as token ids, masks and indices do. No shipped target makes that
    assumption for you.

    It declines the whole group if a constant does not fit, if arithmetic on
    widened values may overflow, if a float is cast to i64, or if an op depends
    on the width of its type: shifts, `clz` and `rescale`.
  }];
}

def SliceOfConcatPass : RewritePass<"slice-of-concat"> {
  let summary = "Slices the inputs of a concat directly";
  let description = [{
    A slice that equals one input of a concat becomes that input. One that lies
    inside an input slices that input. One that spans some inputs drops the
    rest. Other axes may be sliced too, and a size may be -1.

    It declines a slice that may need every input.
  }];
}

def DropIdentitiesPass : RewritePass<"drop-identities"> {
  let summary = "Drops rescales that change no value";
  let description = [{
    Drops an 8-bit rescale that changes no stored value, and a pair of them that
    undo each other, as checked on all 256 inputs. Exporters write these at a
    model's edges, and an NPU spends a pass over the tensor on each.
  }];
}

def RemoveTransposesPass : RewritePass<"remove-transposes"> {
  let summary = "Cancels transposes by reordering the ops between them";
  let description = [{
    Elementwise ops, reductions, slices, pads, tiles, reversals and concats run
    in any order of axes. A connected group of them changes its order when that
    lets the transposes around it merge or cancel. Constants are transposed at
    compile time, and a transpose that moves only axes of size 1 becomes a
    reshape.

    It declines unless fewer transposes remain, and they move no more elements.
  }];
}

def AffineIntoConvPass : RewritePass<"affine-into-conv"> {
  let summary = "Folds a batch norm into the convolution before it";
  let description = [{
    Adds, subs and muls by one constant per output channel fold into the weights
    and bias of the `conv2d`, `conv3d`, `depthwise_conv2d` or `transpose_conv2d`
    before them. A transpose may stand in between. Results change by rounding.

    It declines weights or a bias that are not constants, floats narrower than
    f32, and a fold whose result would not be finite.
  }];
}

def ActivationsToTablePass : RewritePass<"activations-to-table"> {
  let summary = "Makes a quantised activation one table";
  let description = [{
    Converters spell a leaky ReLU or a swish as several rescales and i32 ops.
    Integer elementwise ops that lead from one i8 tensor to another, with only
    scalars beside it, become one `table`. So does an i8 rescale after another
    rescale. Every entry is computed at compile time, and an NPU can often apply
    the table on the way out of the layer before.

    It leaves out an op that has other users, and declines where the result is
    unpredictable for some byte.
  }];
}

def MergeRescalesPass : RewritePass<"merge-rescales"> {
  let summary = "Merges the rescale chains around a quantised add";
  let description = [{
    Each chain of rescales into or out of an i32 `add` or `sub` becomes one
    rescale. One rescale rounds once where two round twice, so each instance is
    proved at compile time on all 65,536 pairs of 8-bit inputs.

    It declines if any pair gives another result, if an input is wider than 8
    bits, or if a rescale does not have one constant scale.
  }];
}

def NarrowTablesPass : RewritePass<"narrow-tables"> {
  let summary = "Replaces interpolating i16 tables by plain i8 tables";
  let description = [{
    An i16 `table` whose index takes at most 256 values becomes an i8 table and
    a rescale. The index must be rescaled from an i8, or from a widened i8 less
    the maximum of its row, as in a quantised softmax. Every entry is computed
    at compile time.

    It declines any other index, a table that is not a constant, and results
    that are not bytes times one factor.
  }];
}

def NarrowReduceMaxPass : RewritePass<"narrow-reduce-max"> {
  let summary = "Takes a maximum before the values are widened";
  let description = [{
    A `reduce_max` of values that a rescale or a cast widened from i8 or i16
    runs on the narrow values, and only its result is widened. A quantised
    softmax starts this way.

    It declines a rescale that may not keep the order: an unsigned one, an
    inexact one, or one that differs along the reduced axis.
  }];
}

def SumToDepthwisePass : RewritePass<"sum-to-depthwise"> {
  let summary = "Sums an image with a depthwise convolution";
  let description = [{
    The `reduce_sum`s over the height or width of an i8 image that was widened
    to i32 become one depthwise convolution with equal weights. A quantised
    spatial mean arrives this way.

    It declines other types, a widening that is not an exact multiplication by
    an integer up to 127, open extents other than the batch, and a kernel that
    breaks a limit of the unit.
  }];
}

def PadIntoAvgPoolPass : RewritePass<"pad-into-avg-pool"> {
  let summary = "Merges a pad and an average pool";
  let description = [{
    An average pool leaves its own padding out of its divisor, so a pad cannot
    join it directly. The pair becomes a padded depthwise convolution of ones,
    and a rescale by the specification's `reciprocal_scale` of the kernel's
    area.

    It declines types other than i8, a pad value other than the input zero
    point, padding of the batch or the channels, a pool that has padding of its
    own, and a result that breaks a limit of the unit.
  }];
}

def TransposeConvToConvPass : RewritePass<"transpose-conv-to-conv"> {
  let summary = "Makes a transpose convolution an ordinary one";
  let description = [{
    A `transpose_conv2d` becomes a `conv2d` with a mirrored kernel. With a
    stride, each phase of the stride becomes a group of output channels, and a
    transpose interleaves them. Where that is not exact or not possible, or the
    unit rejects it under `if-unsupported`, the input is spread out with its
    zero point instead.

    It declines a stride on an open height, width or depth, and i4 weights that
    are not constants.
  }];
}

def MatmulToConv1x1Pass : RewritePass<"matmul-to-conv1x1"> {
  let summary = "Makes a matmul by constant weights a 1x1 convolution";
  let description = [{
    A `matmul` by constant weights becomes a 1x1 `conv2d`. A constant bias and
    the reshapes around it join the convolution.

    It declines weights that are not constants or have a batch, types that a
    convolution lacks (i16 by i16, f16 or bf16 to f32), and more than one open
    extent.
  }];
}

def PadIntoConvPass : RewritePass<"pad-into-conv"> {
  let summary = "Merges a pad into the convolution after it";
  let description = [{
    A pad joins the padding of the `conv2d`, `conv3d` or `depthwise_conv2d` that
    reads it. Here and for the pools, it may be read through a reshape that adds
    one axis, as converters write a 1-D layer.

    It declines a pad value other than the input zero point, padding of the
    batch or the channels, and merged padding that breaks a limit of the unit or
    of TOSA's level 8k.
  }];
}

def PadIntoMaxPoolPass : RewritePass<"pad-into-max-pool"> {
  let summary = "Merges a pad into the max pool after it";
  let description = [{
    A pad with the lowest value of its element type joins the padding of the
    `max_pool2d` that reads it. For a float that value is -inf.

    It declines any other pad value, padding of the batch or the channels,
    merged padding that is as large as the kernel or breaks a limit of the unit,
    and a float pool that ignores NaN.
  }];
}

def Conv1x1ToMatmulPass : RewritePass<"conv1x1-to-matmul"> {
  let summary = "Makes a 1x1 convolution a matmul";
  let description = [{
    A `conv2d` with a 1x1 kernel becomes a `matmul` with both zero points, and
    an add for the bias. Padding becomes a pad with the input zero point, and a
    stride becomes a slice. The batch may be open.

    It declines types that a matmul lacks (i16 by i8, i8 by i4), more than one
    open extent, and a stride on an open height or width.
  }];
}

def DepthwiseToMulPass : RewritePass<"depthwise-to-mul"> {
  let summary = "Makes a 1x1 depthwise convolution a multiply";
  let description = [{
    A `depthwise_conv2d` with a 1x1 kernel becomes a `mul` in the output's type,
    and an add for the bias. It handles a channel multiplier, both zero points,
    padding and strides.

    It declines an i48 output, i4 weights that are not constants, and open
    extents that a stride or a multiplier would have to reshape.
  }];
}

def ClearRewriteMarksPass
    : Pass<"tosac-clear-rewrite-marks", "::mlir::ModuleOp"> {
  let summary = "Forgets which rewrite made which op";
  let description = [{
    A rewrite marks its ops with `tosac.made_by`, so that its inverse leaves
    them alone. That holds for one compilation: the output is a model like any
    other.
  }];
}

def RemarkDecisionsPass : Pass<"tosac-remark-decisions", "::mlir::ModuleOp"> {
  let summary = "Turns the recorded rewrite decisions into remarks";
  let description = [{
    Emits one remark at each candidate, with the outcome and every reason, and
    removes the record from the module.
  }];
}
