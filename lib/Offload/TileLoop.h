// The order of a layer's transfers and tiles. Generated code and the estimate
// both follow this one description.

#ifndef TOSAC_LIB_OFFLOAD_TILELOOP_H
#define TOSAC_LIB_OFFLOAD_TILELOOP_H

#include "lib/Offload/Count.h"
#include "lib/Offload/TilePlan.h"

namespace tosac {

/// What a transfer reads or writes in main memory.
enum class TileSource { Input, SecondInput, Constants, NextConstants, Output };

struct TileTransfer {
  TileSource source;
  /// In bytes, from the start of that.
  Count offset;
  // The members of `tosac_transfer`.
  Count address, planes = 1, rows = 1, rowBytes, planeStride, rowStride;
};

/// How the description of one tile differs from that of its layer.
struct TileRun {
  std::array<std::array<Count, 4>, 2> inputShapes;
  std::array<Count, 4> outputShape, pad;
  /// By `Slot`.
  std::array<Count, slotCount> addresses;
};

class TileMachine {
public:
  /// Places that hold the ticket of a transfer. Each transfer sets `Latest`.
  enum Ticket { Latest, ForNext, ForThis };

  virtual ~TileMachine() = default;
  virtual void repeat(int64_t count, llvm::function_ref<void(Count)> body) = 0;
  /// `condition` is not known.
  virtual void branch(Count condition, llvm::function_ref<void()> body) = 0;
  virtual void transfer(const TileTransfer &transfer) = 0;
  virtual void copyTicket(Ticket to, Ticket from) = 0;
  virtual void wait(Ticket ticket) = 0;
  virtual void run(const TileRun &tile) = 0;
};

/// Takes `machine` through one layer. `next` is null for a region's last.
void runTileLoop(const TilePlan &plan, const TilePlan *next,
                 TileMachine &machine);

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_TILELOOP_H
