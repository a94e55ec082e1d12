// How the layers of a region pass through a scratchpad.
//
// Between two layers no transfer is under way. One may leave its output, and
// the first constants of the next, at one end of the scratchpad; that one then
// leaves its own at the other end. So nothing fragments, and a plan fits if its
// sizes add up.

#ifndef TOSAC_LIB_OFFLOAD_TILEPLAN_H
#define TOSAC_LIB_OFFLOAD_TILEPLAN_H

#include "lib/Offload/RegionCalls.h"
#include "lib/Target/Driver/Tile.h"

namespace tosac {

/// What the search decides for one layer.
struct TileChoice {
  TileShape tile = {};
  /// Whether each group of channels goes over all pixels, or the reverse.
  bool channelsOuter = true;
  /// Whether the next tile's part moves while this tile is computed.
  bool doublesInputs = true, doublesConstants = true, doublesOutput = true;
  /// Whether `TilePlan::chainedInput`, and the output, are whole in the
  /// scratchpad.
  bool findsInput = false, keepsOutput = false;
};

/// One or two buffers in the scratchpad.
struct TileBuffer {
  int64_t bytes = 0;
  bool isDoubled = false;
  /// Whether it holds the whole tensor, and not one box.
  bool isWhole = false;
  std::array<int64_t, 2> addresses = {};

  int64_t getTotalBytes() const { return isDoubled ? 2 * bytes : bytes; }
};

struct TileBuffers {
  std::array<TileBuffer, 2> inputs;
  TileBuffer constants, output, scratch;

  int64_t getTotalBytes() const;
};

/// When an operand differs from that of the tile before.
enum class Reload { Never, Outer, Always };

/// The loops over the tiles of one choice.
struct TileOrder {
  TileOrder(const TileGeometry &geometry, const TileChoice &choice);

  int64_t getTiles() const { return outer * inner; }

  TileShape counts;
  int64_t outer, inner;
  std::array<Reload, 2> inputs = {};
  Reload constants;
};

struct TilePlan {
  TileGeometry geometry;
  /// The input that the layer before computes, if there is one.
  std::optional<size_t> chainedInput;
  /// Whether anything but the next layer's chained input needs the output.
  bool sharesOutput = true;

  TileChoice choice;
  /// Whether the layer before loads the first constants.
  bool isPrefetched = false;
  TileBuffers buffers;
  /// The search's rough figure, for the layer alone.
  double cycles = 0;

  bool storesOutput() const { return sharesOutput || !choice.keepsOutput; }
  const Scratchpad &getScratchpad() const {
    return *geometry.unit->driver->scratchpad;
  }
};

/// The engine's cycles for a tile of that many outputs along each axis.
double getEngineCycles(const Call &call, const TileShape &outputs);

/// Into how many transfers a load of constants is cut, to hide behind `steps`
/// tiles.
int64_t countPieces(const Scratchpad &pad, int64_t bytes, int64_t steps);

/// The plans with the fewest estimated cycles, for calls that `unit` takes.
/// With `storesAll`, every output reaches the arena.
std::vector<TilePlan> planTiles(llvm::ArrayRef<PlacedCall> calls,
                                const Unit &unit, bool storesAll = false);

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_TILEPLAN_H
