#ifndef TOSAC_LIB_TARGET_COST_SIZES_H
#define TOSAC_LIB_TARGET_COST_SIZES_H

#include "lib/Tosa/ShapeAnalysis.h"

namespace tosac {

/// The sizes that estimates use: those of the model when each open dimension of
/// its inputs is 1. A dimension that does not follow from that is 1 too. It
/// holds until the module changes.
class Sizes {
public:
  explicit Sizes(mlir::ModuleOp module);

  /// Doubles, since products of extents may not fit an integer.
  llvm::SmallVector<double> getExtents(mlir::Value value) const;
  /// 0 for a value that is no tensor.
  int64_t getBytes(mlir::Value value) const;
  int64_t getBytes(llvm::ArrayRef<mlir::Value> values) const;

private:
  void follow(mlir::Block &block, const mlir::SymbolTable &symbols);
  void pass(mlir::ValueRange from, mlir::ValueRange to);

  ShapeAnalysis shapes;
};

double multiplyAll(llvm::ArrayRef<double> extents);

/// Keeps sums over a whole model inside 64 bits.
inline int64_t toCount(double value) { return std::min(value, 0x1p42); }

} // namespace tosac

#endif // TOSAC_LIB_TARGET_COST_SIZES_H
