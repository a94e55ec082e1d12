// The best packing is NP-hard. First fit in order of size is the usual answer,
// but on a chain of layers it can end far above the bytes alive at the peak. So
// a few rounds follow, in which the buffers that ended too high go first.

#include "lib/Codegen/ArenaPacking.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVector.h"

#include <algorithm>

using namespace tosac;

static constexpr int packingRounds = 24;

namespace {
struct Conflicts {
  /// For each buffer, the others that are alive with it.
  std::vector<llvm::SmallVector<size_t>> of;
  /// No packing is smaller than this.
  int64_t peakBytes = 0;
};
} // namespace

static Conflicts findConflicts(llvm::ArrayRef<BufferLifetime> buffers) {
  auto order = llvm::to_vector(llvm::seq(buffers.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(buffers[a].first, a) < std::pair(buffers[b].first, b);
  });
  Conflicts conflicts;
  conflicts.of.resize(buffers.size());
  llvm::SmallVector<size_t> alive;
  for (size_t born : order) {
    llvm::erase_if(alive, [&](size_t old) {
      return buffers[old].last < buffers[born].first;
    });
    int64_t bytes = buffers[born].bytes;
    for (size_t other : alive) {
      conflicts.of[born].push_back(other);
      conflicts.of[other].push_back(born);
      bytes += buffers[other].bytes;
    }
    conflicts.peakBytes = std::max(conflicts.peakBytes, bytes);
    alive.push_back(born);
  }
  return conflicts;
}

static ArenaLayout packFirstFit(llvm::ArrayRef<BufferLifetime> buffers,
                                const Conflicts &conflicts,
                                llvm::ArrayRef<size_t> order) {
  ArenaLayout layout;
  layout.offsets.assign(buffers.size(), -1);
  llvm::SmallVector<std::pair<int64_t, int64_t>> taken;
  for (size_t next : order) {
    taken.clear();
    for (size_t other : conflicts.of[next])
      if (int64_t begin = layout.offsets[other]; begin >= 0)
        taken.emplace_back(begin, begin + buffers[other].bytes);
    llvm::sort(taken);
    int64_t offset = 0;
    for (auto [begin, end] : taken) {
      if (offset + buffers[next].bytes <= begin)
        break;
      offset = std::max(offset, end);
    }
    layout.offsets[next] = offset;
    layout.bytes = std::max(layout.bytes, offset + buffers[next].bytes);
  }
  return layout;
}

ArenaLayout tosac::packArena(llvm::ArrayRef<BufferLifetime> buffers) {
  Conflicts conflicts = findConflicts(buffers);
  auto order = llvm::to_vector(llvm::seq(buffers.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(-buffers[a].bytes, a) < std::pair(-buffers[b].bytes, b);
  });
  ArenaLayout latest = packFirstFit(buffers, conflicts, order);
  ArenaLayout best = latest;
  for (int round = 0; round < packingRounds && best.bytes > conflicts.peakBytes;
       ++round) {
    llvm::SmallVector<size_t> high, low;
    for (size_t index : order) {
      int64_t end = latest.offsets[index] + buffers[index].bytes;
      (end > conflicts.peakBytes ? high : low).push_back(index);
    }
    order = llvm::to_vector(llvm::concat<size_t>(high, low));
    latest = packFirstFit(buffers, conflicts, order);
    if (latest.bytes < best.bytes)
      best = latest;
  }
  return best;
}
