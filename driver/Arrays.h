// How the tensors of a model look as .npy arrays.

#ifndef TOSAC_DRIVER_ARRAYS_H
#define TOSAC_DRIVER_ARRAYS_H

#include "driver/Request.h"
#include "lib/Support/Npy.h"

#include "mlir/IR/BuiltinTypes.h"

#include <optional>
#include <string>

namespace tosac {

/// `element` is a float, or an integer that is unsigned only if it says so.
NpyType getNpyType(mlir::Type element);

/// Such as "int8[1x?x3]".
std::string describeArray(const NpyArray &array);
std::string describeArray(mlir::ShapedType type);

/// Whether `array` has the element type of `type`, and every size that it has.
bool fitsType(const NpyArray &array, mlir::ShapedType type);

/// Describes the first value that an integer narrower than its storage, such as
/// i4, cannot hold.
std::optional<std::string> findValueOutOfRange(const NpyArray &array,
                                               mlir::Type element);

/// Describes the differences between two arrays that fit one type, if any is
/// beyond `tolerance`. NaN equals NaN.
std::optional<std::string> findDifferences(const NpyArray &actual,
                                           const NpyArray &expected,
                                           mlir::Type element,
                                           Tolerance tolerance);

/// The first few values.
std::string previewValues(const NpyArray &array, mlir::Type element);

} // namespace tosac

#endif // TOSAC_DRIVER_ARRAYS_H
