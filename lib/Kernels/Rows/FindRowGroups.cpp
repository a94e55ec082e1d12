// Like any group, a group of rows grows backwards from its root. It also takes
// in reductions along a row, and matmuls whose matrix comes at run time.

#include "lib/Kernels/Fusion/BodyReader.h"
#include "lib/Kernels/Rows/Reducer.h"
#include "lib/Kernels/Rows/RowGroup.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

#include <map>

using namespace mlir;

namespace tosac::kernel {

/// These bound a kernel's code, and the depth of recursion over it.
static constexpr size_t kMaxRowOps = 160, kMaxRowScalarOps = 1024;
static constexpr size_t kMaxRowLoops = 8;
/// Shorter rows run faster with one row in each lane.
static constexpr int64_t kMinRowWidth = 8;
/// Up to this many rows, a matmul is better off here even on its own, since a
/// layer would first pack the matrix.
static constexpr int64_t kMaxRowsOfLoneMatmul = 3;

namespace {

/// Which elements of a tensor a group reads.
struct RowRead {
  bool operator==(const RowRead &) const = default;

  Form form;
  /// The extents of the column and of the depth.
  int64_t width = 1, depth = 1;
  /// Whether they are a matmul's matrix, or go into one.
  bool isMatrix = false;
};

/// What is known about the ops of a block.
class BlockFacts {
public:
  explicit BlockFacts(Block &block) {
    for (auto [position, op] : llvm::enumerate(block))
      facts[&op].position = position;
  }

  struct Facts {
    unsigned position = 0;
    bool isRead = false;
    std::optional<Nest> nest;
    /// Set for a matmul whose matrix is not known.
    std::optional<Contraction> matmul;
  };

  /// Null unless `op` is in the block and kernels can compute it.
  const Facts *of(Operation *op);
  bool finishesLayer(Operation *op);

private:
  std::map<Operation *, Facts> facts;
};

/// Builds one group: first chooses its ops, then reads them.
class RowGrouper {
public:
  RowGrouper(BlockFacts &facts, Value root) : facts(facts), root(root) {}

  std::unique_ptr<RowGroup> build();

private:
  enum class Choice { Leave, Take, StartAgain };
  /// An op's loops, as forms over the group's.
  using Indices = SmallVector<Form>;

  int column() const { return rows.size(); }
  Shape extentsOf(const RowRead &read) const;
  RowRead readOfRoot() const;
  RowRead readOf(const Nest::Access &access, ArrayRef<Form> indices,
                 RowRead within) const;
  SmallVector<RowRead> readsOfOperands(const BlockFacts::Facts &op,
                                       const RowRead &result) const;

  bool chooseMembers();
  Choice choose(Operation *op, ArrayRef<RowRead> reads, bool isPrivate);
  bool mayAbsorb(Operation *op, const RowRead &read);
  bool splitLoopFor(const Nest &nest, const RowRead &read);

  const Expr *read(Value tensor, const RowRead &at);
  const Expr *readOp(const BlockFacts::Facts &op, const RowRead &at);
  const Expr *addReduction(const Nest &nest, BodyReader &reader);
  const Expr *addProduct(const Contraction &c, const Expr *row,
                         const Expr *matrix);
  void optimizeSteps();
  bool pays() const;

  BlockFacts &facts;
  Value root;
  Shape rows;
  int64_t rootWidth = 1;
  llvm::SetVector<Operation *> members;
  /// Members, and views that are read through but have other users too.
  DenseSet<Operation *> inlined;
  std::unique_ptr<RowGroup> group;
  DenseMap<Value, SmallVector<std::pair<RowRead, const Expr *>, 1>> elements;
};

} // namespace

const BlockFacts::Facts *BlockFacts::of(Operation *op) {
  auto found = facts.find(op);
  if (found == facts.end())
    return nullptr;
  Facts &entry = found->second;
  if (!std::exchange(entry.isRead, true)) {
    entry.nest = Nest::of(op);
    if (isa<linalg::BatchMatmulOp, linalg::QuantizedBatchMatmulOp>(op) &&
        !getConstant(skipReshapes(op->getOperand(1))))
      entry.matmul = Contraction::match(op);
    if (entry.matmul &&
        (entry.matmul->constant || !entry.matmul->sumsFitKernel()))
      entry.matmul.reset();
  }
  return entry.nest ? &entry : nullptr;
}

/// Whether `op` is a bias, a rescale or the like of a layer, which does it best
/// while its sums are in registers.
bool BlockFacts::finishesLayer(Operation *op) {
  auto bitsOf = [](Value value) {
    return getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  };
  for (size_t steps = 0; steps < kMaxRowOps && of(op); ++steps) {
    const Facts &entry = *of(op);
    if (isa<linalg::ContractionOpInterface, linalg::ConvolutionOpInterface>(op))
      return !entry.matmul;
    auto flowing = llvm::filter_to_vector(entry.nest->reads, [](auto &read) {
      return isa<ShapedType>(read.tensor.getType()) &&
             !getConstant(skipReshapes(read.tensor));
    });
    if (!entry.nest->isElementwise() || flowing.size() != 1 ||
        flowing[0].form != entry.nest->writes[0].form ||
        !flowing[0].tensor.hasOneUse() ||
        bitsOf(op->getResult(0)) > bitsOf(flowing[0].tensor))
      return false;
    op = flowing[0].tensor.getDefiningOp();
  }
  return false;
}

Shape RowGrouper::extentsOf(const RowRead &read) const {
  Shape extents = rows;
  extents.append({read.width, read.depth});
  return extents;
}

RowRead RowGrouper::readOfRoot() const {
  return {Form::rowMajor(extentsOf({.width = rootWidth})), rootWidth};
}

/// What does not change along the row is the same read for rows of any width.
RowRead RowGrouper::readOf(const Nest::Access &access, ArrayRef<Form> indices,
                           RowRead within) const {
  within.form = access.form.compose(indices, rows.size() + 2);
  if (within.form.strides[column()] == 0)
    within.width = 1;
  return within;
}

/// One for each of the nest's reads, when it computes `result`.
SmallVector<RowRead> RowGrouper::readsOfOperands(const BlockFacts::Facts &op,
                                                 const RowRead &result) const {
  const Nest &nest = *op.nest;
  Indices indices = *nest.locate(result.form, extentsOf(result));
  SmallVector<RowRead> reads;
  for (const Nest::Access &access : nest.reads) {
    RowRead within = result;
    if (!nest.reductionLoops.empty()) {
      int loop = nest.reductionLoops.front();
      bool isMatrix = op.matmul && reads.size() == 1;
      (isMatrix ? within.depth : within.width) = nest.extents[loop];
      within.isMatrix = isMatrix;
      indices[loop] = Form::ofLoop(extentsOf(within), column() + isMatrix);
    }
    reads.push_back(readOf(access, indices, within));
  }
  return reads;
}

bool RowGrouper::mayAbsorb(Operation *op, const RowRead &read) {
  const BlockFacts::Facts &entry = *facts.of(op);
  const Nest &nest = *entry.nest;
  // A matrix is computed once for all the rows that share it.
  int64_t evaluations = read.width * read.depth;
  for (auto [extent, stride] : llvm::zip(rows, read.form.strides))
    evaluations *= stride != 0 || !read.isMatrix ? extent : 1;
  if (nest.hasChecks || isa<tensor::InsertSliceOp>(op) ||
      evaluations > cast<ShapedType>(op->getResultTypes()[0]).getNumElements())
    return false;
  if (nest.isElementwise())
    return !facts.finishesLayer(op);
  if (read.isMatrix)
    return false;
  if (entry.matmul)
    return read.width == entry.matmul->outChannels && read.width > 1 &&
           read.form.strides[column()] == 1;
  return read.width == 1 && Reducer::match(nest) &&
         nest.extents[nest.reductionLoops.front()] >= kMinRowWidth;
}

/// Splits a loop of rows in two if that lets `nest` be read through. Heads
/// that share their keys become two loops in this way.
bool RowGrouper::splitLoopFor(const Nest &nest, const RowRead &read) {
  if (rows.size() >= kMaxRowLoops)
    return false;
  for (auto [loop, extent] : llvm::enumerate(Shape(rows))) {
    for (int64_t factor = 2; factor * factor <= extent; ++factor) {
      if (extent % factor)
        continue;
      for (int64_t inner : {factor, extent / factor}) {
        Shape extents = extentsOf(read);
        Form form = read.form;
        extents[loop] = inner;
        extents.insert(extents.begin() + loop, extent / inner);
        form.strides.insert(form.strides.begin() + loop,
                            read.form.strides[loop] * inner);
        if (nest.locate(form, extents)) {
          rows.assign(extents.begin(), extents.end() - 2);
          return true;
        }
      }
    }
  }
  return false;
}

RowGrouper::Choice RowGrouper::choose(Operation *op, ArrayRef<RowRead> reads,
                                      bool isPrivate) {
  const Nest &nest = *facts.of(op)->nest;
  if (!nest.isView &&
      (!isPrivate || reads.size() != 1 || !mayAbsorb(op, reads.front())))
    return Choice::Leave;
  for (const RowRead &read : reads)
    if (!nest.locate(read.form, extentsOf(read)))
      return splitLoopFor(nest, read) ? Choice::StartAgain : Choice::Leave;
  return Choice::Take;
}

/// Fails if it has changed the loops, and must run again.
bool RowGrouper::chooseMembers() {
  members.clear();
  inlined.clear();
  // By position, last first: all users of an op are decided before it is.
  std::map<unsigned, std::pair<Operation *, SmallVector<RowRead, 1>>,
           std::greater<>>
      requests;
  auto request = [&](Value tensor, const RowRead &read) {
    if (const BlockFacts::Facts *entry = facts.of(tensor.getDefiningOp())) {
      auto &[op, reads] = requests[entry->position];
      op = tensor.getDefiningOp();
      if (!llvm::is_contained(reads, read))
        reads.push_back(read);
    }
  };
  request(root, readOfRoot());
  size_t scalarOps = 0;
  while (!requests.empty() && inlined.size() < kMaxRowOps &&
         scalarOps < kMaxRowScalarOps) {
    auto [op, reads] = std::move(requests.extract(requests.begin()).mapped());
    bool isPrivate = op == root.getDefiningOp() ||
                     llvm::all_of(op->getUsers(), [&](Operation *user) {
                       return members.contains(user);
                     });
    Choice choice = choose(op, reads, isPrivate);
    if (choice == Choice::StartAgain)
      return false;
    if (choice == Choice::Leave)
      continue;
    inlined.insert(op);
    if (isPrivate)
      members.insert(op);
    const BlockFacts::Facts &entry = *facts.of(op);
    scalarOps +=
        entry.nest->body ? entry.nest->body->getOperations().size() : 0;
    for (const RowRead &read : reads)
      for (auto [access, operand] :
           llvm::zip_equal(entry.nest->reads, readsOfOperands(entry, read)))
        if (isa<ShapedType>(access.tensor.getType()))
          request(access.tensor, operand);
  }
  return true;
}

const Expr *RowGrouper::read(Value tensor, const RowRead &at) {
  for (const auto &[known, node] : elements[tensor])
    if (known == at)
      return node;
  Operation *op = tensor.getDefiningOp();
  const Expr *node = inlined.contains(op)
                         ? readOp(*facts.of(op), at)
                         : readElement(group->program.graph, tensor, at.form);
  elements[tensor].emplace_back(at, node);
  return node;
}

const Expr *RowGrouper::readOp(const BlockFacts::Facts &op, const RowRead &at) {
  const Nest &nest = *op.nest;
  Indices indices = *nest.locate(at.form, extentsOf(at));
  if (Reducer::match(nest)) {
    int loop = nest.reductionLoops.front();
    indices[loop] =
        Form::ofLoop(extentsOf({.width = nest.extents[loop]}), column());
  }
  BodyReader reader(group->program, indices);
  SmallVector<const Expr *> operands;
  for (auto [access, operand] :
       llvm::zip_equal(nest.reads, readsOfOperands(op, at))) {
    operands.push_back(isa<ShapedType>(access.tensor.getType())
                           ? read(access.tensor, operand)
                           : reader.read(access.tensor));
    if (access.argument)
      reader.bind(access.argument, operands.back());
  }
  if (!nest.body)
    return operands.front();
  if (op.matmul)
    return addProduct(*op.matmul, operands[0], operands[1]);
  return nest.isElementwise() ? reader.readBody(*nest.body).front()
                              : addReduction(nest, reader);
}

const Expr *RowGrouper::addReduction(const Nest &nest, BodyReader &reader) {
  ExprGraph &graph = group->program.graph;
  Reducer reducer = *Reducer::match(nest);
  // Vectors of i1 are slow to carry round a loop, so truth is 0 or 1 in i32.
  Type type = reducer.running.getType();
  bool isTruth = type.isInteger(1);
  auto widened = [&](const Expr *node) {
    return isTruth ? graph.select(node, graph.constant(1), graph.constant(0))
                   : node;
  };
  auto leaf = [&] {
    return graph.accumulator(
        isTruth ? IntegerType::get(type.getContext(), 32) : type, 0);
  };
  RowStep step{.use = RowStep::Reduce,
               .width = nest.extents[nest.reductionLoops.front()],
               .value = widened(reader.read(reducer.next)),
               .result = leaf(),
               .running = leaf(),
               .next = leaf(),
               .identity = widened(reader.read(reducer.identity))};
  if (isTruth) {
    Operation *op = reducer.combined.getDefiningOp();
    // As a signed number, true is the lesser.
    bool needsAll = isa<arith::AndIOp, arith::MaxSIOp>(op);
    step.combined =
        graph.binary(needsAll ? Kind::And : Kind::Max, step.running, step.next);
  } else {
    reader.bind(reducer.running, step.running);
    reader.bind(reducer.next, step.next);
    step.combined = reader.read(reducer.combined);
  }
  group->steps.push_back(step);
  return isTruth ? graph.compare(arith::CmpIPredicate::ne, step.result,
                                 graph.constant(0))
                 : step.result;
}

const Expr *RowGrouper::addProduct(const Contraction &c, const Expr *row,
                                   const Expr *matrix) {
  ExprGraph &graph = group->program.graph;
  auto less = [&](const Expr *node, int64_t zeroPoint) {
    return zeroPoint ? graph.binary(Kind::Sub, node, graph.constant(zeroPoint))
                     : node;
  };
  const Expr *sums = c.isFloat ? graph.accumulator(row->type, 0)
                               : graph.accumulator({c.sumRanges.front()},
                                                   Form::zero(column() + 2));
  group->steps.push_back({.use = RowStep::Multiply,
                          .width = c.inChannels,
                          .value = less(row, c.inputZeroPoint),
                          .result = sums,
                          .matrix = less(matrix, c.weightZeroPoint),
                          .matmul = &c});
  return sums;
}

/// The steps are simplified as one program, so that they keep sharing nodes.
void RowGrouper::optimizeSteps() {
  Program &program = group->program;
  SmallVector<const Expr **> values;
  for (RowStep &step : llvm::reverse(group->steps)) {
    values.push_back(&step.value);
    if (step.matrix)
      values.push_back(&step.matrix);
  }
  for (const Expr **value : values)
    program.outputs.push_back({.form = readOfRoot().form, .value = *value});
  program.outputs.front().tensor = root;
  optimize(program);
  for (auto [value, output] : llvm::zip_equal(values, program.outputs))
    *value = output.value;
}

bool RowGrouper::pays() const {
  bool reduces = llvm::any_of(group->steps, [](const RowStep &step) {
    return step.use == RowStep::Reduce;
  });
  if (group->macs())
    return reduces || group->countSharingRows() <= kMaxRowsOfLoneMatmul;
  // A row that does not lie in one piece would be loaded lane by lane.
  return llvm::all_of(group->program.readForms(), [&](const Form &form) {
    return form.strides[column()] == 0 || form.strides[column()] == 1;
  });
}

std::unique_ptr<RowGroup> RowGrouper::build() {
  for (int64_t size : cast<ShapedType>(root.getType()).getShape())
    if (size > 1)
      rows.push_back(size);
  if (rows.empty())
    return nullptr;
  rootWidth = rows.pop_back_val();
  while (!chooseMembers()) {
  }
  // An index takes its range from the program's extents, so those of the last
  // two loops must be no less than in any step.
  int64_t longest = 0;
  for (Operation *op : members)
    if (const Nest &nest = *facts.of(op)->nest; !nest.isElementwise())
      longest = std::max(
          {longest, rootWidth, nest.extents[nest.reductionLoops.front()]});
  if (!longest)
    return nullptr;

  group = std::make_unique<RowGroup>(root.getContext());
  group->program.extents = extentsOf({.width = longest, .depth = longest});
  group->ops = llvm::to_vector(members);
  const Expr *value = read(root, readOfRoot());
  group->steps.push_back(
      {.use = RowStep::Store, .width = rootWidth, .value = value});
  optimizeSteps();
  return pays() ? std::move(group) : nullptr;
}

void replaceRowGroups(Block &block,
                      function_ref<void(const RowGroup &)> replace) {
  BlockFacts facts(block);
  DenseSet<Operation *> erased;
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block)))) {
    const BlockFacts::Facts *entry =
        erased.contains(op) || op->use_empty() ? nullptr : facts.of(op);
    if (!entry || entry->nest->isView ||
        !(entry->nest->isElementwise() || entry->matmul))
      continue;
    std::unique_ptr<RowGroup> group =
        RowGrouper(facts, op->getResult(0)).build();
    if (!group)
      continue;
    replace(*group);
    for (Operation *member : group->ops) {
      if (member->use_empty()) {
        erased.insert(member);
        member->erase();
      }
    }
  }
}

} // namespace tosac::kernel
