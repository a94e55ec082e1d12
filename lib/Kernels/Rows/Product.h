#ifndef TOSAC_LIB_KERNELS_ROWS_PRODUCT_H
#define TOSAC_LIB_KERNELS_ROWS_PRODUCT_H

#include "lib/Kernels/Emit/KernelBuilder.h"
#include "lib/Kernels/Layers/Tile.h"
#include "lib/Kernels/Rows/RowPlan.h"

namespace tosac::kernel {

/// Scratch memory with a place for each row of a band.
struct RowBuffer {
  /// With one row, all rows take turns at its place.
  static RowBuffer make(KernelBuilder &k, int64_t rows, int64_t width,
                        mlir::Type element);

  Pointer operator[](Index row) const { return first + row * stride; }

  Pointer first;
  int64_t stride = 0;
};

/// Multiplies a band of `factors` by a matrix, into `sums`. In each call,
/// `indices` are the group's loops at any row of the band.
class ProductEmitter {
public:
  ProductEmitter(KernelBuilder &k, const RowPlan &plan,
                 const RowProduct &product, RowBuffer factors, RowBuffer sums);

  /// Must run whenever the matrix has changed, if the method is `Packed`.
  void pack(llvm::ArrayRef<Index> indices);
  void multiply(llvm::ArrayRef<Index> indices);

  const RowBuffer factors, sums;

private:
  mlir::Value readMatrix(llvm::ArrayRef<Index> indices, Index row, Index column,
                         int vectorLoop, Lanes lanes);
  void packStep(llvm::ArrayRef<Index> indices, const Panel &panel, Index first,
                Index step, int64_t depths);
  llvm::SmallVector<Values> multiplyInPlace(llvm::ArrayRef<Index> indices,
                                            llvm::ArrayRef<Pointer> rows,
                                            const Panel &panel);
  void multiplyPanels(llvm::ArrayRef<Index> indices);
  Values sumAlongDepth(llvm::ArrayRef<Index> indices, Index firstRow,
                       Index column, int64_t lanes);
  void multiplyAlongDepth(llvm::ArrayRef<Index> indices);

  KernelBuilder &k;
  const RowGroup &group;
  const RowProduct &product;
  const Dot &dot;
  const Packing &packing;
  const TileShape tile;
  const int64_t bandRows, depth, width;
  Pointer packed;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_ROWS_PRODUCT_H
