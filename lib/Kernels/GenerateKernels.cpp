#include "lib/Kernels/Emit/Loops.h"
#include "lib/Kernels/Fusion/FindContractions.h"
#include "lib/Kernels/Fusion/SplitAlongConcats.h"
#include "lib/Kernels/KernelOps.h"
#include "lib/Kernels/Layers/LayerEmitter.h"
#include "lib/Kernels/Passes.h"
#include "lib/Kernels/Plan/InPlace.h"
#include "lib/Kernels/Rows/RowKernel.h"
#include "lib/Kernels/Weights/TiedTables.h"
#include "lib/Target/Profile.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace tosac {
#define GEN_PASS_DEF_GENERATEKERNELSPASS
#include "lib/Kernels/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;
using namespace tosac::kernel;

namespace {

/// Adds kernels to a module, each distinct one once.
class KernelLibrary {
public:
  explicit KernelLibrary(ModuleOp module) : symbols(module) {}

  func::FuncOp add(OwningOpRef<func::FuncOp> function, StringRef kind) {
    size_t hash = 0;
    function->getBody().walk([&](Operation *op) {
      hash = llvm::hash_combine(hash, op->getName(),
                                op->getPropertiesAsAttribute());
    });
    for (auto [first, end] = known.equal_range(hash); first != end; ++first)
      if (OperationEquivalence::isRegionEquivalentTo(
              &first->second.getBody(), &function->getBody(),
              OperationEquivalence::IgnoreLocations))
        return first->second;
    function->setName((kind + "." + Twine(known.size())).str());
    symbols.insert(*function);
    return known.emplace(hash, function.release())->second;
  }

private:
  SymbolTable symbols;
  std::multimap<size_t, func::FuncOp> known;
};

/// Replaces a module's ops by kernels, block by block.
class KernelGenerator {
public:
  KernelGenerator(ModuleOp module, const Machine &machine)
      : machine(machine), library(module) {}

  void run(Block &block);

  /// The plans of the last block's kernels, last first.
  std::vector<std::string> plans;
  /// The functions whose kernels need AMX.
  llvm::SetVector<func::FuncOp> tileUsers;

private:
  void generateLoops(Group &group);
  ChainPlan prepareChain(const Chain &chain, TiedTables &tables);
  void generateChain(const ChainPlan &plan);
  void generateRows(const RowGroup &group);
  /// Whether the kernel that ends in `group` should write over `tensor`.
  bool mayOverwrite(Value tensor, const Group &group) const {
    return machine.savesMemory() && !isReadAfter(tensor, group.ops.front());
  }
  void finish(KernelBuilder &k, const Group &group, Value overwritten,
              function_ref<void()> emit, Work work);

  const Machine &machine;
  KernelLibrary library;
  WeightStore store;
  /// By their launches, which are made before any others.
  DenseMap<Operation *, std::string> plansOfRows;
};

} // namespace

/// Rewrites a pad or concat as insertions into one tensor, which the producers
/// of its parts can then write in place.
static void splitIntoInsertions(Operation *op) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  auto pad = dyn_cast<tensor::PadOp>(op);
  Value padding = pad ? pad.getConstantPaddingValue() : nullptr;
  if (!isKernelTensor(type) ||
      !llvm::all_of(op->getOperandTypes(), isKernelTensor) ||
      (pad && (!padding || padding.getParentBlock() == pad.getBody())))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value whole =
      tensor::EmptyOp::create(b, type.getShape(), type.getElementType());
  SmallVector<int64_t> offsets(type.getRank(), 0), strides(type.getRank(), 1);
  if (pad) {
    whole = linalg::FillOp::create(b, padding, whole).getResult(0);
    offsets = llvm::to_vector(pad.getStaticLow());
  }
  for (Value part : op->getOperands()) {
    ArrayRef<int64_t> sizes = cast<ShapedType>(part.getType()).getShape();
    whole = tensor::InsertSliceOp::create(b, part, whole, ValueRange(),
                                          ValueRange(), ValueRange(), offsets,
                                          sizes, strides);
    if (auto concat = dyn_cast<tensor::ConcatOp>(op))
      offsets[concat.getDim()] += sizes[concat.getDim()];
  }
  op->getResult(0).replaceAllUsesWith(whole);
  op->erase();
}

void KernelGenerator::finish(KernelBuilder &k, const Group &group,
                             Value overwritten, function_ref<void()> emit,
                             Work work) {
  Operation *root = group.ops.front();
  auto insertion = dyn_cast<tensor::InsertSliceOp>(root);
  for (const Program::Output &output : group.program.outputs)
    if (output.tensor)
      k.addOutput(output.tensor, insertion ? insertion.getDest() : overwritten);
  if (overwritten)
    k.bind(overwritten, k.tensor(root->getResult(0)));
  emit();
  work.bytes +=
      group.program.countBytesRead() + group.program.countBytesWritten();
  StringRef kind = StringRef(work.description).split(' ').first;
  k.launch(root, library.add(k.finish(), kind), work);
}

void KernelGenerator::generateLoops(Group &group) {
  Program &program = group.program;
  optimize(program);
  LoopPlan plan = planLoops(machine, program);
  Value overwritten = findOverwritable(
      group, plan, [&](Value tensor) { return mayOverwrite(tensor, group); });
  plan.endsShort = bool(overwritten);
  std::string description = llvm::formatv(
      "{0} {1:$[x]}", program.reductionLoops.empty() ? "map" : "reduce",
      llvm::make_range(program.extents.begin(), program.extents.end()));
  llvm::raw_string_ostream(plans.emplace_back())
      << description << ": ops=" << group.ops.size() << " " << plan
      << (overwritten ? " overwrites\n" : "\n");
  KernelBuilder k(group.ops.front()->getLoc(), machine);
  finish(k, group, overwritten, [&] { emitLoops(k, program, plan); },
         {description});
}

ChainPlan KernelGenerator::prepareChain(const Chain &chain,
                                        TiedTables &tables) {
  for (Layer *layer : chain) {
    optimize(layer->prologue->program);
    if (machine.isa.has(Ability::FusedFloats) && !machine.preferSize)
      scaleInFloats(layer->epilogue->program, layer->contraction.isDepthwise);
    optimize(layer->epilogue->program);
  }
  ChainPlan plan = planChain(machine, chain);
  for (const LayerPlan &link : plan.layers)
    if (link.contraction().constant)
      tables.redirect(link.contraction().filters(), link.packing, store);
  return plan;
}

void KernelGenerator::generateChain(const ChainPlan &plan) {
  const Layer *last = plan.layers.back().layer;
  const Group &tail = *last->epilogue;
  Value overwritten = findOverwritable(
      plan, [&](Value tensor) { return mayOverwrite(tensor, tail); });
  SmallVector<std::string> names;
  const Group &head = *plan.layers.front().layer->prologue;
  Work work{.bytes = head.program.countBytesRead()};
  llvm::raw_string_ostream os(plans.emplace_back());
  for (const LayerPlan &link : plan.layers) {
    std::string name = link.contraction().describe();
    os << (names.empty() ? "" : "+ ") << name
       << ": ops=" << link.layer->epilogue->ops.size() << " " << link
       << " tasks=" << plan.tasks
       << (overwritten && link.layer == last ? " overwrites\n" : "\n");
    names.push_back(name +
                    (link.method == Method::Winograd ? " (Winograd)" : ""));
    work.macs += link.contraction().macs();
    work.bytes += link.packing.bytes();
    if (link.dot.hasForm(DotInstruction::Form::Tiles) &&
        !link.dot.intrinsic.empty())
      tileUsers.insert(link.layer->root()->getParentOfType<func::FuncOp>());
  }
  work.description = llvm::join(names, " + ");
  KernelBuilder k(last->contraction.op->getLoc(), machine);
  finish(k, tail, overwritten, [&] { emitChain(k, plan, store); }, work);
}

void KernelGenerator::generateRows(const RowGroup &group) {
  RowPlan plan = planRows(machine, group);
  Operation *root = group.ops.front();
  KernelBuilder k(root->getLoc(), machine);
  finish(k, group, /*overwritten=*/{}, [&] { emitRows(k, plan); },
         {group.describe(), group.macs()});
  llvm::raw_string_ostream(plansOfRows[root->getPrevNode()])
      << group.describe() << ": ops=" << group.ops.size() << " " << plan
      << "\n";
}

void KernelGenerator::run(Block &block) {
  plans.clear();
  if (!machine.preferSize) {
    foldDepthIntoChannels(block);
    splitAlongConcats(block);
    widenFloatOperands(block);
  }
  replaceRowGroups(block, [&](const RowGroup &group) { generateRows(group); });
  std::vector<Contraction> contractions = findContractions(block);
  DenseSet<Operation *> absorbedPads;
  for (const Contraction &contraction : contractions)
    absorbedPads.insert(contraction.pad);
  for (Operation &op : llvm::make_early_inc_range(block))
    if (isa<tensor::PadOp, tensor::ConcatOp>(op) && !absorbedPads.contains(&op))
      splitIntoInsertions(&op);
  for (Contraction &contraction : contractions)
    contraction.readOperands();

  Fuser fuser(block);
  std::vector<Layer> layers = fuser.formLayers(std::move(contractions));
  TiedTables tables(block);
  surveyLayers(layers, tables);
  DenseMap<Operation *, ChainPlan> chainsByRoot;
  for (const Chain &chain : formChains(machine, layers))
    chainsByRoot[chain.back()->root()] = prepareChain(chain, tables);

  // Last op first: by the time an op is reached, its users have been replaced,
  // so one that they took in has none left.
  DenseSet<Operation *> absorbed;
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block)))) {
    if (auto rows = plansOfRows.find(op); rows != plansOfRows.end())
      plans.push_back(rows->second);
    bool isDone = op->use_empty() &&
                  (absorbed.contains(op) || wouldOpBeTriviallyDead(op));
    if (!isDone && chainsByRoot.contains(op)) {
      generateChain(chainsByRoot.at(op));
    } else if (!isDone) {
      std::unique_ptr<Group> group = fuser.formGroup(op);
      if (!group)
        continue;
      generateLoops(*group);
      absorbed.insert_range(group->ops);
    }
    op->erase();
  }
}

namespace {

struct GenerateKernelsPass
    : tosac::impl::GenerateKernelsPassBase<GenerateKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    const Profile *profile = getTargetProfile(getOperation());
    if (!profile)
      return signalPassFailure();
    SmallVector<Block *> blocks;
    // Inner blocks come first, since their ops read the outer block's values.
    getOperation().walk([&](Block *block) {
      if (isa<func::FuncOp, scf::ForOp, scf::WhileOp, scf::IfOp>(
              block->getParentOp()))
        blocks.push_back(block);
    });
    Machine machine{&getContext(), profile->codegen, size,
                    std::max<int64_t>(threads, 1), workingBytes};
    KernelGenerator generator(getOperation(), machine);
    for (Block *block : blocks) {
      generator.run(*block);
      if (printPlans)
        llvm::errs() << llvm::join(llvm::reverse(generator.plans), "");
    }
    llvm::for_each(generator.tileUsers, requestTileUnit);
  }
};

} // namespace
