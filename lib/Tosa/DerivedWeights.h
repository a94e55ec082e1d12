// Float weights that a model computes from constants: narrow codes with their
// scales, or a transposed matrix. Kernels read the constants themselves, so
// these ops never run.

#ifndef TOSAC_LIB_TOSA_DERIVEDWEIGHTS_H
#define TOSAC_LIB_TOSA_DERIVEDWEIGHTS_H

#include "lib/Support/Constants.h"

namespace tosac {

/// The most ops between a constant and its layer.
inline constexpr int maxWeightSteps = 12;

/// Whether `op` casts, moves, shifts or scales in a way that kernels can
/// follow.
bool isWeightStep(mlir::Operation *op);

/// Whether `op` is such a step, and its result only ever becomes the weights of
/// a float conv2d or matmul, by steps that all pass `isKnown`.
bool becomesWeights(mlir::Operation *op,
                    llvm::function_ref<bool(mlir::Operation *)> isKnown,
                    int stepsLeft = maxWeightSteps);

/// The same, where a step is known if it has source constants.
bool derivesWeights(mlir::Operation *op);

/// The constants from which `value` follows by such ops, or `value` itself if
/// it is one. Empty for any other value.
llvm::SmallVector<mlir::Value> findSourceConstants(mlir::Value value);

/// The elements of a value that has source constants.
std::optional<Constant> evaluateWeights(mlir::Value value);

} // namespace tosac

#endif // TOSAC_LIB_TOSA_DERIVEDWEIGHTS_H
