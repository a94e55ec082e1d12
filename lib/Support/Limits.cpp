#include "lib/Support/Limits.h"

#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

std::optional<uint64_t>
tosac::getBytesWithinLimit(llvm::ArrayRef<int64_t> shape,
                           unsigned elementBytes) {
  // A zero extent does not excuse the others: strides multiply them too.
  uint64_t bytes = elementBytes;
  for (int64_t extent : shape)
    if (extent != 0 && mlir::ShapedType::isStatic(extent))
      bytes = llvm::SaturatingMultiply(bytes, static_cast<uint64_t>(extent));
  if (bytes > maxTensorBytes)
    return std::nullopt;
  return llvm::is_contained(shape, 0) ? 0 : bytes;
}
