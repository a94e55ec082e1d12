// What import still has to do for a module that came from a .tflite file. The
// reader knows neither the entry, nor the inputs' shapes, nor where the model
// will be cut, so it leaves a stand-in for each operator that it refuses.

#ifndef TOSAC_LIB_FORMATS_TFLITE_READTFLITE_H
#define TOSAC_LIB_FORMATS_TFLITE_READTFLITE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tosac::tflite {

/// Whether `entry` has open inputs, and operators that need or prefer them
/// fixed.
bool awaitsInputShapes(mlir::func::FuncOp entry);

/// Translates such a function again, with `shapes` for its first inputs. It
/// must be the only one of its module, and is replaced.
mlir::LogicalResult
translateAgain(mlir::func::FuncOp entry,
               llvm::ArrayRef<llvm::SmallVector<int64_t>> shapes);

/// Whether `op` gives a tensor of the file, rather than a step toward one.
bool givesFileTensor(mlir::Operation *op);

/// Such an op for `value`, which may also be as a caller holds it. Else null.
mlir::Operation *findFileTensor(mlir::Value value);

/// The result of such an op as a caller holds it, and its declared element
/// type.
std::pair<mlir::Value, mlir::Type> exposeFileTensor(mlir::Operation *op);

/// The variables that `op` would write, if it is a stand-in that may write any.
/// An empty list stands for all.
std::optional<llvm::SmallVector<llvm::StringRef>>
findRefusedWrites(mlir::Operation *op);

/// Reports the stand-ins that are left, in one message, and drops the reader's
/// records.
mlir::LogicalResult finishTranslation(mlir::func::FuncOp entry);

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_READTFLITE_H
