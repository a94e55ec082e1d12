// A concat of many parts, or many updates of one tensor, is a chain of ops that
// each write into the result of the one before. Upstream's analysis takes cubic
// time in the length of such a chain, so long ones are cut into short ones.

#include "lib/Codegen/Bufferize.h"
#include "lib/Codegen/Buffers.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tosac;

static constexpr int maxChainLinks = 8;

/// The buffer passes from `link` to a tensor that the analysis takes as new.
/// Handing it over counts as a write, so it is a copy if `link` is read-only.
static Value cutChainAt(Value link) {
  OpBuilder builder(link.getContext());
  builder.setInsertionPointAfterValue(link);
  auto buffer = bufferization::ToBufferOp::create(
      builder, link.getLoc(),
      getDenseBufferType(cast<ShapedType>(link.getType())), link);
  Value tensor = adoptBuffer(builder, link.getLoc(), buffer, /*writable=*/true);
  link.replaceAllUsesExcept(tensor, buffer);
  return tensor;
}

void tosac::cutUpdateChains(func::FuncOp run) {
  bufferization::BufferizationOptions options;
  bufferization::AnalysisState state(options);
  // The analysis takes a buffer as free after a cut. That is safe only in a
  // chain with no branch, through which a later op could reach the buffer.
  auto hasNoBranch = [&](Value link) {
    return llvm::count_if(link.getUses(), [&](OpOperand &use) {
             return use.getOwner()->getBlock() != link.getParentBlock()
                        ? !isa<tensor::ExtractOp>(use.getOwner())
                        : state.getAliasingValues(use).getNumAliases() > 0;
           }) <= 1;
  };
  // The links before each tensor that can go on a chain.
  DenseMap<Value, int> links;
  run.walk([&](Operation *op) {
    if (!options.dynCastBufferizableOp(op))
      return;
    for (Value result : op->getResults()) {
      auto type = dyn_cast<RankedTensorType>(result.getType());
      if (!type || !type.hasStaticShape() || links.contains(result) ||
          !hasNoBranch(result))
        continue;
      bufferization::AliasingOpOperandList sources =
          state.getAliasingOpOperands(result);
      if (sources.getNumAliases() == 0) {
        links[result] = 0;
        continue;
      }
      OpOperand &source = *sources.begin()->opOperand;
      if (sources.getNumAliases() > 1 || !links.contains(source.get()) ||
          source.get().getParentBlock() != op->getBlock())
        continue;
      int count = links.at(source.get()) + 1;
      if (count >= maxChainLinks && state.bufferizesToMemoryWrite(source))
        links[cutChainAt(result)] = 0;
      else
        links[result] = count;
    }
  });
}
