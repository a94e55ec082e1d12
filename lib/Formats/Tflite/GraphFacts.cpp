#include "lib/Formats/Tflite/GraphFacts.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tosac::tflite {

static Extents listCalledGraphs(const fb::Operator &op) {
  if (const auto *options = op.options_as<fb::IfOptions>())
    return {options->then_graph(), options->else_graph()};
  if (const auto *options = op.options_as<fb::WhileOptions>())
    return {options->condition(), options->body()};
  if (const auto *options = op.options_as<fb::CallOnceOptions>())
    return {options->graph()};
  if (const auto *options = op.more_options_as_CompositeOptions())
    return {options->graph()};
  return {};
}

bool callsGraphThatWrites(File &file, const fb::Operator &op) {
  SetVector<int64_t> called;
  called.insert_range(listCalledGraphs(op));
  for (size_t next = 0; next < called.size(); ++next) {
    const fb::Graph &graph = file.getGraph(called[next]);
    if (!graph.operators())
      continue;
    for (const fb::Operator *inner : *graph.operators()) {
      file.budget.spendOp();
      if (file.getCode(*inner) == fb::BuiltinOperator::ASSIGN_VARIABLE)
        return true;
      for (int64_t input : file.read(inner->inputs()))
        if (input != -1 && file.getTensor(graph, input).is_variable())
          return true;
      called.insert_range(listCalledGraphs(*inner));
    }
  }
  return false;
}

static bool roundsOrCompares(File &file, const fb::Graph &graph,
                             const fb::Operator &op) {
  using enum fb::BuiltinOperator;
  if (file.getCode(op) == CAST)
    return llvm::any_of(file.read(op.outputs()), [&](int64_t output) {
      using enum fb::TensorType;
      return !llvm::is_contained({FLOAT16, FLOAT32, FLOAT64, COMPLEX64},
                                 file.getTensor(graph, output).type());
    });
  return llvm::is_contained({BUCKETIZE, CEIL, EQUAL, FLOOR, FLOOR_DIV,
                             FLOOR_MOD, GREATER, GREATER_EQUAL, LESS,
                             LESS_EQUAL, NOT_EQUAL, ROUND},
                            file.getCode(op));
}

/// Whether exact inputs often give an exact result. After a convolution, say,
/// the last bit differs from LiteRT's anyway.
static bool keepsLastBit(fb::BuiltinOperator code) {
  using enum fb::BuiltinOperator;
  return llvm::is_contained(
      {ABS,       ADD,         BROADCAST_TO,  CAST,       CONCATENATION,
       DIV,       EXPAND_DIMS, FILL,          GATHER,     GATHER_ND,
       MAXIMUM,   MINIMUM,     MIRROR_PAD,    MUL,        NEG,
       PACK,      PAD,         PADV2,         REDUCE_MAX, REDUCE_MIN,
       RELU,      RELU6,       RESHAPE,       REVERSE_V2, SELECT,
       SELECT_V2, SLICE,       SPLIT,         SPLIT_V,    SQRT,
       SQUARE,    SQUEEZE,     STRIDED_SLICE, SUB,        TILE,
       TRANSPOSE, UNPACK},
      code);
}

BitVector findOperatorsRoundedLater(File &file, const fb::Graph &graph) {
  BitVector found(graph.operators()->size());
  DenseSet<int64_t> rounded;
  for (unsigned i = found.size(); i-- > 0;) {
    const fb::Operator &op = *graph.operators()->Get(i);
    found[i] = llvm::any_of(file.read(op.outputs()), [&](int64_t output) {
      return rounded.contains(output);
    });
    if (roundsOrCompares(file, graph, op) ||
        (found[i] && keepsLastBit(file.getCode(op))))
      rounded.insert_range(file.read(op.inputs()));
  }
  return found;
}

} // namespace tosac::tflite
