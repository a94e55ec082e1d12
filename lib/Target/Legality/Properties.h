// The closed vocabulary of limits: the numbers that can be read off an op.

#ifndef TOSAC_LIB_TARGET_LEGALITY_PROPERTIES_H
#define TOSAC_LIB_TARGET_LEGALITY_PROPERTIES_H

#include "mlir/IR/Operation.h"

#include <cstdint>

namespace tosac {

llvm::ArrayRef<llvm::StringRef> getPropertyNames();

/// Whether ops called `name`, without "tosa.", have the property.
bool hasProperty(llvm::StringRef name, llvm::StringRef property);

/// The values that a limit on `property` must hold for: "stride" has one for
/// each axis. ShapedType::kDynamic stands for one that only the run will know.
llvm::SmallVector<int64_t> measure(mlir::Operation *op,
                                   llvm::StringRef property);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_LEGALITY_PROPERTIES_H
