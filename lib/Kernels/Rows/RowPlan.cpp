#include "lib/Kernels/Rows/RowPlan.h"

#include "lib/Kernels/Emit/VectorBuilder.h"
#include "lib/Kernels/Plan/LoopPlan.h"
#include "lib/Support/Sort.h"

#include "llvm/ADT/SetVector.h"

#include <map>

using namespace mlir;

namespace tosac::kernel {

/// Packing a matrix takes about as long as this many rows gain by it.
static constexpr int64_t kMinRowsToPack = 16;
static constexpr int64_t kMaxBandRows = 48;
/// What takes more instructions than this is stored, not computed again.
static constexpr int64_t kMaxRepeatedCost = 2;

/// Puts each step in the first pass that has all that it reads.
static std::vector<RowPhase> schedule(const RowGroup &group) {
  DenseMap<const Expr *, int> readyAt;
  std::map<int, std::map<int64_t, RowPass>> levels;
  for (const RowStep &step : group.steps) {
    int level = 0;
    for (const Expr *node : postOrder(step.value))
      level = std::max(level, readyAt.lookup(node));
    if (step.result)
      readyAt[step.result] = level + 1;
    RowPass &pass = levels[level][step.width];
    pass.width = step.width;
    pass.steps.push_back(&step);
  }
  std::vector<RowPhase> phases;
  for (auto &[level, passes] : levels) {
    if (phases.empty() || !phases.back().products.empty())
      phases.emplace_back();
    for (auto &[width, pass] : passes) {
      phases.back().passes.push_back(pass);
      for (const RowStep *step : pass.steps)
        if (step->use == RowStep::Multiply)
          phases.back().products.push_back({.step = step});
    }
  }
  return phases;
}

namespace {

/// Decides what passes hand on to each other through memory.
class PassLinker {
public:
  PassLinker(const Machine &machine, RowPlan &plan);

  void chooseKept();
  void link(size_t number);
  void assignStores();

  /// In order, each with the number of its phase.
  SmallVector<std::pair<RowPass *, size_t>> passes;

private:
  /// The nodes that `roots` need, down to those that are `isEnd`.
  static llvm::SetVector<const Expr *>
  reach(ArrayRef<const Expr *> roots, function_ref<bool(const Expr *)> isEnd);
  SmallVector<const Expr *> valuesOf(size_t number) const {
    return llvm::map_to_vector(passes[number].first->steps,
                               std::mem_fn(&RowStep::value));
  }
  int64_t costAlongRow(const Expr *node) const;

  const Machine &machine;
  RowPlan &plan;
  DenseSet<const Expr *> varying, products;
  /// The first pass that computes each node.
  DenseMap<const Expr *, size_t> firstPass;
  /// For each kept node, whether a later phase loads it.
  DenseMap<const Expr *, bool> outlivesPhase;
};

} // namespace

PassLinker::PassLinker(const Machine &machine, RowPlan &plan)
    : machine(machine), plan(plan) {
  for (auto [number, phase] : llvm::enumerate(plan.phases)) {
    for (RowPass &pass : phase.passes)
      passes.emplace_back(&pass, number);
    for (const RowProduct &product : phase.products)
      products.insert(product.step->result);
  }
  for (const Expr *node : plan.group->program.nodes())
    if (products.contains(node) ||
        node->strideAlong(plan.group->columnLoop()) != 0 ||
        llvm::any_of(node->operands,
                     [&](const Expr *x) { return varying.contains(x); }))
      varying.insert(node);
}

llvm::SetVector<const Expr *>
PassLinker::reach(ArrayRef<const Expr *> roots,
                  function_ref<bool(const Expr *)> isEnd) {
  llvm::SetVector<const Expr *> reached(roots.begin(), roots.end());
  for (size_t i = 0; i < reached.size(); ++i)
    if (!isEnd(reached[i]))
      reached.insert_range(reached[i]->operands);
  return reached;
}

int64_t PassLinker::costAlongRow(const Expr *node) const {
  if (!varying.contains(node))
    return 0;
  if (products.contains(node) || outlivesPhase.contains(node))
    return 1;
  return costOf(*node) + std::min<int64_t>(std::abs(node->strideAlong(
                                               plan.group->columnLoop())),
                                           machine.lanes());
}

void PassLinker::chooseKept() {
  DenseSet<const Expr *> shared;
  for (size_t number = 0; number < passes.size(); ++number) {
    auto isEarlier = [&](const Expr *node) {
      return firstPass.try_emplace(node, number).first->second < number;
    };
    for (const Expr *node : reach(valuesOf(number), isEarlier))
      if (isEarlier(node) && varying.contains(node))
        shared.insert(node);
  }
  // Operands first, since keeping one makes its users cheaper.
  for (const Expr *node : plan.group->program.nodes()) {
    if (!shared.contains(node) || node->type.isInteger(1))
      continue;
    int64_t cost = 0;
    for (const Expr *part :
         reach(node, [&](const Expr *x) { return outlivesPhase.contains(x); }))
      cost += costAlongRow(part);
    if (cost > kMaxRepeatedCost) {
      outlivesPhase[node] = false;
      passes[firstPass.at(node)].first->kept.push_back(node);
    }
  }
}

void PassLinker::link(size_t number) {
  auto [pass, phase] = passes[number];
  auto isLoaded = [&](const Expr *node) {
    return products.contains(node) ||
           (outlivesPhase.contains(node) && firstPass.at(node) < number);
  };
  SmallVector<const Expr *> computed;
  for (const Expr *node : reach(valuesOf(number), [&](const Expr *x) {
         return isLoaded(x) || !varying.contains(x);
       })) {
    if (!varying.contains(node))
      pass->invariants.push_back(node);
    else if (!isLoaded(node))
      computed.push_back(node);
    else
      pass->loaded.push_back(node);
    if (outlivesPhase.contains(node) &&
        passes[firstPass.at(node)].second < phase)
      outlivesPhase[node] = true;
  }
  pass->lanes = std::min<int64_t>(llvm::bit_floor(uint64_t(pass->width)),
                                  machine.lanes() *
                                      countRegistersOfLanes(machine, computed));
}

/// A pass never writes a store that it reads, since its last columns overlap.
void PassLinker::assignStores() {
  DenseMap<const Expr *, const RowPass *> lastLoader;
  for (auto [pass, phase] : passes)
    for (const Expr *node : pass->loaded)
      lastLoader[node] = pass;
  SmallVector<size_t> unused;
  auto take = [&](RowStore wanted) {
    for (size_t &number : unused) {
      if (plan.stores[number] == wanted) {
        std::swap(number, unused.back());
        return unused.pop_back_val();
      }
    }
    plan.stores.push_back(wanted);
    return plan.stores.size() - 1;
  };
  for (RowPhase &phase : plan.phases) {
    for (const RowPass &pass : phase.passes) {
      for (const Expr *node : pass.kept)
        plan.storeOf[node] =
            take({pass.width, node->type, outlivesPhase.at(node)});
      for (RowProduct &product : phase.products)
        if (const Dot &dot = product.tiles.dot;
            llvm::is_contained(pass.steps, product.step))
          product.factors =
              take({roundUp(pass.width, dot.depth), dot.input, true});
      for (const Expr *node : pass.loaded)
        if (lastLoader.at(node) == &pass)
          unused.push_back(plan.storeOf.at(node));
    }
    for (const RowProduct &product : phase.products)
      plan.storeOf[product.step->result] = take(
          {product.step->matmul->outChannels, product.tiles.dot.sum, true});
  }
}

static void planProduct(const Machine &machine, const RowPlan &plan,
                        RowProduct &product) {
  const Contraction &c = *product.step->matmul;
  LayerPlan &tiles = product.tiles;
  tiles.dot = chooseDenseDot(machine, c);
  int64_t packedBytes =
      c.inChannels * c.outChannels * bytesOf(tiles.dot.weight);
  if (plan.group->countSharingRows() >= kMinRowsToPack && !machine.preferSize &&
      (!machine.workingBytes || packedBytes <= machine.workingBytes / 4)) {
    product.method = RowProduct::Packed;
    tiles.unrolledDots = machine.cpu.tuning.unrolledDots;
    return;
  }
  std::vector<const Expr *> nodes = postOrder(product.step->matrix);
  product.method = countLaneLoads(nodes, plan.group->depthLoop()) <
                           countLaneLoads(nodes, plan.group->columnLoop())
                       ? RowProduct::AlongDepth
                       : RowProduct::AlongColumns;
  int64_t lanes =
      std::max<int64_t>(machine.lanes() * 4 / bytesOf(tiles.dot.sum), 1);
  tiles.dot = {.lanes = lanes,
               .input = tiles.dot.sum,
               .weight = tiles.dot.sum,
               .sum = tiles.dot.sum,
               .storedWeight = tiles.dot.sum};
}

/// Sets each product's tile for bands of `rows`, and estimates a row's time.
static double fitTiles(const Machine &machine, RowPlan &plan, int64_t rows) {
  // Each band first brings the matrix from a farther cache.
  constexpr double kRowsToFetch = 1;
  double time = 0;
  for (RowPhase &phase : plan.phases) {
    for (RowProduct &product : phase.products) {
      const Contraction &c = *product.step->matmul;
      LayerPlan &tiles = product.tiles;
      auto [tile, timeOfRow] = chooseTile(
          machine, tiles.dot, rows, c.outChannels, machine.cpu.tuning.tileRows);
      tiles.tile = tile;
      tiles.packing = {.panels = {c.outChannels, tile.columns,
                                  panelUnit(machine, tiles.dot)},
                       .runLength = c.inChannels,
                       .depth = tiles.dot.depth,
                       .runUnit = tiles.dot.depth,
                       .element = tiles.dot.weight};
      time += timeOfRow * c.inChannels * (1 + kRowsToFetch / rows);
    }
  }
  return time;
}

/// The rows of a band share each load of a matrix, and must stay in a cache
/// beside it.
static void chooseBand(const Machine &machine, RowPlan &plan) {
  const RowGroup &group = *plan.group;
  SmallVector<int> sharing = group.findSharingLoops();
  sortFewStably(
      sharing, [&](int a, int b) { return group.rows()[a] < group.rows()[b]; });
  for (int loop : llvm::seq(group.columnLoop()))
    if (!llvm::is_contained(sharing, loop))
      plan.loops.push_back(loop);
  plan.matrixLoops = plan.loops.size();
  llvm::append_range(plan.loops, sharing);

  int64_t rowBytes = 0;
  for (const RowStore &store : plan.stores)
    rowBytes += store.holdsBand ? store.width * bytesOf(store.element) : 0;
  int64_t budget = machine.cpu.l2Bytes / 4;
  if (machine.workingBytes)
    budget = std::min(budget, machine.workingBytes / 8);
  int64_t extent = sharing.empty() ? 1 : group.rows()[sharing.back()];
  int64_t most =
      machine.preferSize
          ? 2
          : std::max<int64_t>(std::min(budget / rowBytes, kMaxBandRows),
                              machine.cpu.f32Tile.rows);
  double best = INFINITY;
  for (int64_t rows = 1; rows <= std::min(most, extent); ++rows) {
    double time = fitTiles(machine, plan, rows) * roundUp(extent, rows);
    if (time < best)
      std::tie(best, plan.bandRows) = std::pair(time, rows);
  }
  fitTiles(machine, plan, plan.bandRows);
}

RowPlan planRows(const Machine &machine, const RowGroup &group) {
  RowPlan plan{.group = &group, .phases = schedule(group)};
  PassLinker linker(machine, plan);
  linker.chooseKept();
  for (size_t number = 0; number < linker.passes.size(); ++number)
    linker.link(number);
  for (RowPhase &phase : plan.phases)
    for (RowProduct &product : phase.products)
      planProduct(machine, plan, product);
  linker.assignStores();
  if (group.macs())
    chooseBand(machine, plan);
  else
    plan.loops = llvm::to_vector(llvm::seq(group.columnLoop()));

  int64_t points = llvm::product_of(group.rows()) * group.steps.front().width;
  // Few rows reuse little of a matrix, so each of their products takes longer.
  int64_t slowness = group.countSharingRows() < kMinRowsToPack ? 4 : 1;
  plan.tasks = machine.tasksFor(group.macs() * slowness +
                                estimateWork(group.program, points));
  return plan;
}

raw_ostream &operator<<(raw_ostream &os, const RowPlan &plan) {
  constexpr StringLiteral kMethods[] = {"packed", "along-columns",
                                        "along-depth"};
  size_t passes = 0;
  for (const RowPhase &phase : plan.phases)
    passes += phase.passes.size();
  os << "passes=" << passes << " band=" << plan.bandRows;
  for (const RowPhase &phase : plan.phases) {
    for (const RowProduct &product : phase.products) {
      os << " matrix=" << kMethods[product.method];
      if (product.method != RowProduct::AlongDepth)
        os << " tile=" << product.tiles.tile.rows << "x"
           << product.tiles.tile.columns;
    }
  }
  return os << " tasks=" << plan.tasks;
}

} // namespace tosac::kernel
