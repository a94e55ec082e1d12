// How convolutions and matmuls run. Everything is decided here, as data, and
// Layers/ only writes it out.

#ifndef TOSAC_LIB_KERNELS_PLAN_LAYERPLAN_H
#define TOSAC_LIB_KERNELS_PLAN_LAYERPLAN_H

#include "lib/Kernels/Fusion/Fuser.h"
#include "lib/Kernels/Isa/Dot.h"
#include "lib/Kernels/Plan/TileShape.h"
#include "lib/Kernels/Weights/Packing.h"
#include "lib/Kernels/Weights/TiedTables.h"

namespace tosac::kernel {

enum class Method { Direct, Depthwise, Winograd, MatrixVector };

/// A layer's place in its kernel.
enum class Link {
  Alone,
  /// It runs row by row, for the next layer of a chain.
  First,
  /// It runs row by row, and the layer before writes its input.
  Fed,
};

struct LayerPlan {
  const Contraction &contraction() const { return layer->contraction; }

  Layer *layer;
  Method method;
  Dot dot;
  TileShape tile;
  Packing packing;

  /// Added to each input as it is staged.
  int64_t inputOffset = 0;
  /// Set if the input is read where it lies.
  const Expr *direct = nullptr;
  /// The scratch memory for the input, or for a row of padding.
  int64_t stagedElements = 0;
  /// If set, the earlier layer of the chain whose scratch memory serves
  /// instead.
  std::optional<size_t> lender;
  /// If not 0, the scratch memory in which the inputs of each sum are gathered
  /// into one run, since the kernel's rows are too short for whole steps.
  int64_t gatheredElements = 0;
  /// The bytes that divide the address of each step's inputs.
  int64_t inputAlignment = 1;

  /// The outputs as the loops see them; for Winograd, in patches.
  int64_t images = 1, height = 1, width = 1;
  /// A pointwise layer has no use for rows: its pixels are counted along this
  /// loop, and each tile is a row.
  std::optional<InputLoop> flatLoop;
  /// Whether tiles run on from one row into the next.
  bool wrapsRows = false;
  /// The parts of an image that are staged at once.
  int64_t bands = 1;
  /// Whether the weights come from beyond the caches, and are fetched ahead.
  bool areWeightsFar = false;
  /// Whether each panel of coded weights is widened once, into scratch memory,
  /// and not by each tile.
  bool widensPanels = false;
  /// For a matrix-vector product: the panels that are read at once.
  int64_t streams = 1;
  /// The dots in one turn of the inner loop, at most.
  int64_t unrolledDots = 1;
  /// Whether each input is loaded once for all the taps of a row that meet it.
  bool sharesInputs = false;
  /// For depthwise: whether there is no loop over the kernel's rows, and how
  /// many of its columns go into one turn.
  bool unrollsRows = false;
  int64_t unrolledColumns = 1;
};

/// Layers that each pass their rows to the next, so that the tensors between
/// them are never stored whole. Most have one layer.
using Chain = llvm::SmallVector<Layer *, 3>;

struct ChainPlan {
  llvm::SmallVector<LayerPlan, 3> layers;
  int64_t tasks = 1;
};

/// Sets the `surroundings` of a block's layers. It reads their rescales, so it
/// must run before those are expanded.
void surveyLayers(llvm::MutableArrayRef<Layer> layers,
                  const TiedTables &tables);

/// Whether `consumer` alone reads `producer`'s result, pixel for pixel.
bool canPassRows(const Layer &producer, const Layer &consumer);

/// Puts each of `layers`, which are last first, in one chain.
std::vector<Chain> formChains(const Machine &machine,
                              llvm::MutableArrayRef<Layer> layers);

ChainPlan planChain(const Machine &machine, const Chain &chain);

LayerPlan planDirect(const Machine &machine, Layer &layer, Link link,
                     int64_t tasks);
LayerPlan planDepthwise(const Machine &machine, Layer &layer, Link link);
/// Nothing unless Winograd's method is allowed for the layer, and faster.
std::optional<LayerPlan> planWinograd(const Machine &machine, Layer &layer,
                                      int64_t tasks);

/// Nothing unless the layer has so few pixels, and so many weights, that its
/// time is that of reading them. `tasks` then becomes what that is worth. The
/// plan stays direct if its steps need that.
std::optional<LayerPlan> planMatrixVector(const Machine &machine, Layer &layer,
                                          int64_t &tasks);

/// How the direct method multiplies.
struct Steps {
  Dot dot;
  /// Set if the steps decide the tile, which may then have fewer rows.
  std::optional<TileShape> tile;
  std::optional<QuadSchedule> schedule;
  int64_t mostColumns = INT64_MAX;
};

/// `chooseDenseDot`, or steps that take less time than its own.
Steps chooseSteps(const Machine &machine, const Layer &layer);

/// Whether the layer is a matmul, or fully connected, and has so many known
/// weights that a model of such layers does not fit the near caches.
bool isLargeMatrix(const Machine &machine, const Contraction &c,
                   const Dot &dot);
/// The tile for rows of `pixels`, if the layer's weights decide its width.
std::optional<TileShape> findFixedTile(const Machine &machine,
                                       const LayerPlan &plan, int64_t pixels);
/// Has a direct plan store float weights as their codes, if they have any.
void keepWeightsCoded(const Machine &machine, LayerPlan &plan);

/// The step for a layer that is not depthwise.
Dot chooseDenseDot(const Machine &machine, const Contraction &c);

/// Known weights take the input's zero point into the bias. Otherwise it is
/// taken off each input.
inline int64_t chooseInputOffset(const Dot &dot, const Contraction &c) {
  return c.constant ? dot.inputOffset : -c.inputZeroPoint;
}

/// The packing of `runs` of `runLength` for the plan's dot and tile.
Packing choosePacking(const LayerPlan &plan, int64_t unit, int64_t runs,
                      int64_t runLength);

/// The load that a layer's input is, if staging would change nothing but
/// padding and the channels of a pixel lie in a row.
const Expr *findPlainLoad(const LayerPlan &plan);

/// The shortest of the fewest equal parts, each at most `most`, that cover
/// `size`.
inline int64_t divideEvenly(int64_t size, int64_t most) {
  return ceilDiv(size, ceilDiv(size, most));
}

/// How many bands to cut each of `images` into: `wanted`, or more if `tasks`
/// can then share them evenly, but never more than `most`.
inline int64_t countBands(int64_t wanted, int64_t most, int64_t images,
                          int64_t tasks) {
  return std::min(images % tasks ? roundUp(wanted, tasks) : wanted, most);
}

llvm::raw_ostream &operator<<(llvm::raw_ostream &os, const LayerPlan &plan);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_PLAN_LAYERPLAN_H
