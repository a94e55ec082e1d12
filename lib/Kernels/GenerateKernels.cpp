#include "lib/Kernels/Emit/Loops.h"
#include "lib/Kernels/Fusion/FindContractions.h"
#include "lib/Kernels/KernelOps.h"
#include "lib/Kernels/Layers/Convolution.h"
#include "lib/Kernels/Layers/Depthwise.h"
#include "lib/Kernels/Layers/Winograd.h"
#include "lib/Kernels/Passes.h"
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

/// Replaces the ops of one block by kernels.
class BlockGenerator {
public:
  BlockGenerator(Block &block, const Machine &machine, KernelLibrary &library)
      : block(block), machine(machine), library(library) {}

  void run();

private:
  void chainLayers();
  void emitGroup(Group &group);
  void emitLayer(Layer &layer);
  void finish(KernelBuilder &k, const Group &group, function_ref<void()> emit,
              StringRef description, int64_t macs);

  Block &block;
  const Machine &machine;
  KernelLibrary &library;
  std::vector<Layer> layers;
  DenseMap<Operation *, Layer *> layersByRoot;
  /// For every layer in a chain.
  DenseMap<Layer *, DepthwiseChain> chains;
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

void BlockGenerator::chainLayers() {
  auto producerOf = [&](Layer &layer) -> Layer * {
    Layer *producer =
        layersByRoot.lookup(layer.contraction.input.getDefiningOp());
    return producer && suitsRowFusion(machine, *producer, layer) ? producer
                                                                 : nullptr;
  };
  // First to last, so that a depthwise layer takes the pointwise one after it.
  for (Layer &layer : llvm::reverse(layers)) {
    Layer *producer = producerOf(layer);
    DepthwiseChain chain;
    if (layer.contraction.isDepthwise)
      chain = {chains.contains(producer) ? nullptr : producer, &layer};
    else if (producer)
      chain = {chains.at(producer).producer, producer, &layer};
    for (Layer *link : {chain.producer, chain.depthwise, chain.consumer})
      if (link)
        chains[link] = chain;
  }
}

void BlockGenerator::finish(KernelBuilder &k, const Group &group,
                            function_ref<void()> emit, StringRef description,
                            int64_t macs) {
  Operation *root = group.ops.front();
  auto insertion = dyn_cast<tensor::InsertSliceOp>(root);
  for (const Program::Output &output : group.program.outputs)
    if (output.tensor)
      k.addOutput(output.tensor, insertion ? insertion.getDest() : Value());
  emit();
  k.launch(root, library.add(k.finish(), description.split(' ').first),
           description, macs);
}

void BlockGenerator::emitGroup(Group &group) {
  Program &program = group.program;
  optimize(program);
  std::string description = llvm::formatv(
      "{0} {1:$[x]}", program.reductionLoops.empty() ? "map" : "reduce",
      llvm::make_range(program.extents.begin(), program.extents.end()));
  KernelBuilder k(group.ops.front()->getLoc(), machine);
  finish(k, group, [&] { emitLoops(k, program); }, description, 0);
}

void BlockGenerator::emitLayer(Layer &layer) {
  DepthwiseChain chain = chains.lookup(&layer);
  SmallVector<Layer *> members{&layer};
  if (chain.depthwise)
    members = llvm::filter_to_vector(
        ArrayRef({chain.producer, chain.depthwise, chain.consumer}),
        [](Layer *link) { return link != nullptr; });
  SmallVector<std::string> names;
  int64_t macs = 0;
  for (Layer *member : members) {
    optimize(member->prologue->program);
    optimize(member->epilogue->program);
    names.push_back(member->contraction.describe());
    macs += member->contraction.macs();
  }
  KernelBuilder k(layer.contraction.op->getLoc(), machine);
  bool isWinograd = !chain.depthwise && suitsWinograd(k, layer.contraction);
  auto emit = [&] {
    if (chain.depthwise)
      emitDepthwise(k, chain);
    else if (isWinograd)
      emitWinograd(k, layer);
    else
      Convolution(k, layer, Convolution::Schedule::Whole).emit();
  };
  finish(k, *layer.epilogue, emit,
         llvm::join(names, " + ") + (isWinograd ? " (Winograd)" : ""), macs);
}

void BlockGenerator::run() {
  if (!machine.preferSize)
    widenFloatOperands(block);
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
  layers = fuser.formLayers(std::move(contractions));
  for (Layer &layer : layers)
    layersByRoot[layer.root()] = &layer;
  chainLayers();

  // Last op first: by the time an op is reached, its users have been replaced,
  // so one that they took in has none left.
  DenseSet<Operation *> absorbed;
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block)))) {
    bool isDone = op->use_empty() &&
                  (absorbed.contains(op) || wouldOpBeTriviallyDead(op));
    if (Layer *layer = layersByRoot.lookup(op); layer && !isDone) {
      emitLayer(*layer);
    } else if (!isDone) {
      std::unique_ptr<Group> group = fuser.formGroup(op);
      if (!group)
        continue;
      emitGroup(*group);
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
    Machine machine{profile->codegen, size, std::max<int64_t>(threads, 1)};
    KernelLibrary library(getOperation());
    for (Block *block : blocks)
      BlockGenerator(*block, machine, library).run();
  }
};

} // namespace
