// The shapes and sizes of the parts into which a call can be cut.

#ifndef TOSAC_LIB_TARGET_DRIVER_TILE_H
#define TOSAC_LIB_TARGET_DRIVER_TILE_H

#include "lib/Target/Driver/Call.h"

namespace tosac {

/// One number for each `CallAxis`.
using TileShape = std::array<int64_t, 4>;

/// Where the constants of some output channels lie in one block of bytes. The
/// weights come last, so that fewer channels can have the same offsets.
struct ConstantsLayout {
  ConstantsLayout(const Call &call, const Unit &unit, int64_t channels);
  ConstantsLayout(const Call &call, const Unit &unit)
      : ConstantsLayout(call, unit, call.layer.output.shape[ChannelAxis]) {}

  /// Of each constant that the call has.
  llvm::SmallVector<std::pair<Slot, int64_t>, 4> offsets;
  int64_t weightBytes = 0, bytes = 0;
};

/// A tensor that a tile reads or writes a box of.
struct TiledTensor {
  Slot slot;
  mlir::Value value;
  CallTensor tensor;
  /// Whether the box moves with the tile. If not, it spans the axis.
  std::array<bool, 4> follows = {true, true, true, true};
  /// Output `i` needs `span` elements from `i * stride / divisor - before`.
  TileShape stride = {1, 1, 1, 1}, span = {1, 1, 1, 1}, before = {},
            divisor = {1, 1, 1, 1};

  /// The extent of the box of `outputs` outputs, with its padding.
  template <typename Number>
  Number getReach(int axis, Number outputs) const {
    return (outputs / divisor[axis] - 1) * stride[axis] + span[axis];
  }
};

class TileGeometry {
public:
  TileGeometry(const Call &call, const Unit &unit);

  /// A spread of the tile sizes that the rule's limits allow, ascending. The
  /// last is the whole axis, but for the batch, of which a tile has one.
  llvm::SmallVector<int64_t> listSizes(CallAxis axis) const;
  /// The tiles along each axis.
  TileShape count(const TileShape &tile) const;

  /// Whether each box of `tensor` has all of that axis.
  bool spans(const TiledTensor &tensor, const TileShape &tile, int axis) const {
    return !tensor.follows[axis] || tile[axis] >= whole[axis];
  }
  /// The largest box of `tensor`.
  TileShape getBox(const TiledTensor &tensor, const TileShape &tile) const;
  /// Whether each box is a run of bytes at an address that the unit takes.
  bool isContiguous(const TiledTensor &tensor, const TileShape &tile) const;

  // Sizes in the scratchpad, where every buffer is aligned.
  int64_t align(int64_t bytes) const;
  int64_t getBytes(const TiledTensor &tensor, const TileShape &tile) const;
  int64_t getScratchBytes(const TileShape &tile) const;
  /// With the smallest tile, and one buffer for each thing.
  int64_t getLeastBytes() const;

  Call call;
  const Unit *unit;
  /// The output's shape.
  TileShape whole;
  llvm::SmallVector<TiledTensor, 2> inputs;
  TiledTensor output;

private:
  /// The limits that something smaller than the whole layer could break.
  llvm::SmallVector<const Limit *> getLimitsOn(CallAxis axis) const;
  bool mayCut(CallAxis axis) const;
  void foldBatch();
};

} // namespace tosac

#endif // TOSAC_LIB_TARGET_DRIVER_TILE_H
