// Offsets for buffers whose lifetimes are known.

#ifndef TOSAC_LIB_CODEGEN_ARENAPACKING_H
#define TOSAC_LIB_CODEGEN_ARENAPACKING_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <vector>

namespace tosac {

struct BufferLifetime {
  /// The first and the last time at which the buffer is alive.
  int64_t first = 0, last = 0;
  int64_t bytes = 0;
};

struct ArenaLayout {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Gives buffers that are alive together disjoint bytes. Each offset is a sum
/// of sizes, so it is aligned if they are. The time is nearly linear in the
/// number of pairs that are alive together.
ArenaLayout packArena(llvm::ArrayRef<BufferLifetime> buffers);

} // namespace tosac

#endif // TOSAC_LIB_CODEGEN_ARENAPACKING_H
