// Which element types each TOSA operator takes.

#ifndef TOSAC_LIB_TOSA_TYPERULES_H
#define TOSAC_LIB_TOSA_TYPERULES_H

#include "mlir/IR/Operation.h"

#include <optional>
#include <string>

namespace tosac {

/// What a model is held to. Each takes all that those before it take.
enum class Standard {
  /// TOSA 1.0, with both profiles and every extension.
  Tosa10,
  /// The TOSA 1.1 draft, which adds i64 and open extents.
  Tosa11,
  /// What exporters write as MLIR: any width of the right kind of number,
  /// unsigned and quantised types, ranks above 6, and -1 for a size.
  Exported,
};

/// The signless integer that stores a signed, unsigned or quantised type. Any
/// other type is returned as it is.
mlir::Type getSignlessElementType(mlir::Type elementType);

/// Whether `elementType` is `uiN`, or quantised with unsigned storage.
bool hasUnsignedStorage(mlir::Type elementType);

/// Whether the compiler can store `elementType` at all.
bool isSupportedElementType(mlir::Type elementType);

/// Why `standard` lacks the element types or ranks of the TOSA op `op`, if it
/// does.
std::optional<std::string> findTypeViolation(mlir::Operation *op,
                                             Standard standard);

} // namespace tosac

#endif // TOSAC_LIB_TOSA_TYPERULES_H
