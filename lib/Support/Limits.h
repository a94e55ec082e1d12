// What a model may hold. Each limit is far above real use; past one, the model
// is refused before anything large is allocated.

#ifndef TOSAC_LIB_SUPPORT_LIMITS_H
#define TOSAC_LIB_SUPPORT_LIMITS_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <optional>

namespace tosac {

/// The size of a model's file.
inline constexpr uint64_t maxModelFileBytes = uint64_t{4} << 30;
/// Brackets inside brackets in MLIR text, and regions inside regions.
inline constexpr unsigned maxModelNesting = 128;
/// Operations in a model, with every call inlined.
inline constexpr uint64_t maxModelOps = 1'000'000;
/// The size of one tensor, whether it is a constant or computed.
inline constexpr uint64_t maxTensorBytes = uint64_t{2} << 30;
/// Axes of one tensor, which is also the limit of TOSA's level `none`.
inline constexpr unsigned maxTensorRank = 32;

/// The bytes of a tensor, or nothing if they exceed `maxTensorBytes` or
/// overflow. An open extent counts as 1; extents must not otherwise be
/// negative.
std::optional<uint64_t> getBytesWithinLimit(llvm::ArrayRef<int64_t> shape,
                                            unsigned elementBytes);

} // namespace tosac

#endif // TOSAC_LIB_SUPPORT_LIMITS_H
