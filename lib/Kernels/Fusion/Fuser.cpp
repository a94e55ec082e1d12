#include "lib/Kernels/Fusion/Fuser.h"

#include "lib/Kernels/Fusion/BodyReader.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

#include <map>

using namespace mlir;

namespace tosac::kernel {

/// These bound a kernel's code, and the depth of recursion over it.
static constexpr size_t kMaxGroupOps = 64, kMaxGroupScalarOps = 512;

/// Builds one group: first chooses its ops, then reads them into the program.
class Fuser::Builder {
public:
  Builder(Fuser &fuser, MLIRContext *context, ArrayRef<int64_t> extents,
          const Contraction *anchor = nullptr)
      : fuser(fuser), anchor(anchor), group(std::make_unique<Group>(context)),
        program(group->program) {
    program.extents.assign(extents.begin(), extents.end());
  }

  bool isForContraction = false;

  std::unique_ptr<Group> fromRoot(Operation *root, const Nest &nest);
  /// The group that gives `users` the elements of `tensor` at `form`.
  std::unique_ptr<Group> fromRead(ArrayRef<Operation *> users, Value tensor,
                                  const Form &form);

private:
  void request(Value tensor, const Form &form);
  void chooseMembers();
  bool mayAbsorb(Operation *op, const Nest &nest) const;
  bool anchorAt(const Form &form);
  const Expr *read(Value tensor, const Form &form);
  SmallVector<const Expr *> readNest(const Nest &nest, ArrayRef<Form> indices);
  std::unique_ptr<Group> finish();

  Fuser &fuser;
  const Contraction *anchor;
  std::unique_ptr<Group> group;
  Program &program;
  llvm::SetVector<Operation *> members;
  /// Members, and views that are read through but have other users too.
  DenseSet<Operation *> inlined;
  size_t scalarOps = 0;
  /// By position, last first: all users of an op are decided before it is.
  std::map<unsigned, std::pair<Operation *, SmallVector<Form, 1>>,
           std::greater<>>
      requests;
  DenseMap<Value, SmallVector<std::pair<Form, const Expr *>, 1>> elements;
};

void Fuser::Builder::request(Value tensor, const Form &form) {
  auto position = fuser.positions.find(tensor.getDefiningOp());
  if (position == fuser.positions.end())
    return;
  auto &[op, forms] = requests[position->second];
  op = position->first;
  if (!llvm::is_contained(forms, form))
    forms.push_back(form);
}

bool Fuser::Builder::mayAbsorb(Operation *op, const Nest &nest) const {
  Operation *owner = fuser.owners.lookup(op);
  return (!owner || (anchor && owner == anchor->op)) && nest.isElementwise() &&
         !isa<tensor::InsertSliceOp>(op) &&
         nest.points() >= llvm::product_of(program.extents) &&
         scalarOps < kMaxGroupScalarOps &&
         (!isForContraction || nest.fitsInTile());
}

void Fuser::Builder::chooseMembers() {
  while (!requests.empty() && inlined.size() < kMaxGroupOps) {
    auto [op, forms] = std::move(requests.extract(requests.begin()).mapped());
    bool isPrivate = llvm::all_of(op->getUsers(), [&](Operation *user) {
      return members.contains(user);
    });
    if (anchor && op == anchor->op) {
      if (isPrivate && forms.size() == 1 && anchorAt(forms.front()))
        members.insert(op);
      continue;
    }
    const Nest *nest = fuser.nestOf(op);
    if (!nest || !(nest->isView ||
                   (isPrivate && forms.size() == 1 && mayAbsorb(op, *nest))))
      continue;
    auto located = llvm::map_to_vector(forms, [&](const Form &form) {
      return nest->locate(form, program.extents);
    });
    if (llvm::is_contained(located, std::nullopt))
      continue;
    inlined.insert(op);
    if (isPrivate)
      members.insert(op);
    scalarOps += nest->body ? nest->body->getOperations().size() : 0;
    for (const auto &indices : located)
      for (const Nest::Access &access : nest->reads)
        request(access.tensor,
                access.form.compose(*indices, program.extents.size()));
  }
}

/// Accepts `form` if the group's loops visit each sum once, and each of them
/// steps through pixels or through channels but not both.
bool Fuser::Builder::anchorAt(const Form &form) {
  int64_t covered = 1, channels = anchor->outChannels;
  Form channel = Form::zero(program.extents.size());
  SmallVector<int> loops = loopsByStride(form, program.extents);
  for (int loop : llvm::reverse(loops)) {
    if (form.strides[loop] != covered)
      return false;
    if (covered < channels)
      channel.strides[loop] = covered;
    covered *= program.extents[loop];
    // A tile must not straddle two runs of channels; none is wider than this.
    constexpr int64_t kRunMultiple = 32;
    if (channel.strides[loop] && covered != channels &&
        (channels % covered || covered % kRunMultiple))
      return false;
  }
  if (form.offset != 0 || covered != anchor->pixels() * channels ||
      covered != llvm::product_of(program.extents))
    return false;
  group->sumForm = form;
  group->channelForm = channel;
  group->sum = anchor->isFloat
                   ? program.graph.accumulator(
                         getElementTypeOrSelf(anchor->op->getResult(0)), 0)
                   : program.graph.accumulator(anchor->sumRanges, channel);
  elements[anchor->op->getResult(0)].emplace_back(form, group->sum);
  return true;
}

const Expr *Fuser::Builder::read(Value tensor, const Form &form) {
  for (const auto &[known, node] : elements[tensor])
    if (known == form)
      return node;
  const Nest *nest = inlined.contains(tensor.getDefiningOp())
                         ? fuser.nestOf(tensor.getDefiningOp())
                         : nullptr;
  auto indices = nest ? nest->locate(form, program.extents) : std::nullopt;
  const Expr *node = indices ? readNest(*nest, *indices).front()
                             : readElement(program.graph, tensor, form);
  elements[tensor].emplace_back(form, node);
  return node;
}

SmallVector<const Expr *> Fuser::Builder::readNest(const Nest &nest,
                                                   ArrayRef<Form> indices) {
  BodyReader reader(program, indices);
  for (const Nest::Access &access : nest.reads) {
    const Expr *node =
        isa<ShapedType>(access.tensor.getType())
            ? read(access.tensor,
                   access.form.compose(indices, program.extents.size()))
            : reader.read(access.tensor);
    if (!nest.body)
      return {node};
    reader.bind(access.argument, node);
  }
  if (!nest.reductionLoops.empty())
    for (auto [write, output] : llvm::zip_equal(nest.writes, program.outputs))
      reader.bind(write.argument, output.accumulator);
  return reader.readBody(*nest.body);
}

std::unique_ptr<Group> Fuser::Builder::finish() {
  group->ops = llvm::to_vector(members);
  return std::move(group);
}

std::unique_ptr<Group> Fuser::Builder::fromRoot(Operation *root,
                                                const Nest &nest) {
  members.insert(root);
  bool reduces = !nest.reductionLoops.empty();
  for (const Nest::Access &access : nest.reads)
    request(access.tensor, access.form);
  if (reduces)
    for (const Nest::Access &access : nest.writes)
      request(access.tensor, access.form);
  chooseMembers();
  if (anchor && !group->sum)
    return nullptr;

  program.reductionLoops = nest.reductionLoops;
  for (auto [result, write] :
       llvm::zip_equal(root->getResults(), nest.writes)) {
    bool isStored = !result.use_empty() ||
                    (root->use_empty() && result.getResultNumber() == 0);
    Program::Output output{.tensor = isStored ? result : Value(),
                           .form = write.form};
    if (reduces) {
      output.initial = read(write.tensor, write.form);
      output.result = output.accumulator = program.graph.accumulator(
          write.argument.getType(), result.getResultNumber());
    }
    program.outputs.push_back(output);
  }
  SmallVector<Form> indices;
  for (size_t loop = 0; loop < nest.extents.size(); ++loop)
    indices.push_back(Form::ofLoop(nest.extents, loop));
  for (auto [output, value] :
       llvm::zip_equal(program.outputs, readNest(nest, indices)))
    output.value = value;
  return finish();
}

std::unique_ptr<Group> Fuser::Builder::fromRead(ArrayRef<Operation *> users,
                                                Value tensor,
                                                const Form &form) {
  members.insert_range(users);
  request(tensor, form);
  chooseMembers();
  program.outputs.push_back(
      {.form = Form::rowMajor(program.extents), .value = read(tensor, form)});
  return finish();
}

Fuser::Fuser(Block &block) {
  for (auto [position, op] : llvm::enumerate(block))
    positions[&op] = position;
}

const Nest *Fuser::nestOf(Operation *op) {
  auto &nest = nests[op];
  if (!nest)
    nest = std::make_unique<std::optional<Nest>>(Nest::of(op));
  return *nest ? &**nest : nullptr;
}

std::unique_ptr<Group> Fuser::formGroup(Operation *root) {
  const Nest *nest = nestOf(root);
  if (!nest || skipReshapes(root->getResult(0)) != root->getResult(0))
    return nullptr;
  return Builder(*this, root->getContext(), nest->extents)
      .fromRoot(root, *nest);
}

/// The ops after `contraction` through which all of its result flows, nearest
/// first. Only those with the narrowest result are worth storing.
SmallVector<Operation *> Fuser::findTailEnds(Operation *contraction) {
  SmallVector<Operation *> ends;
  std::map<unsigned, Operation *> pending;
  unsigned narrowest =
      getElementTypeOrSelf(contraction->getResult(0)).getIntOrFloatBitWidth();
  Operation *op = contraction;
  for (size_t steps = 0;
       steps < kMaxGroupOps && !isa<tensor::InsertSliceOp>(op); ++steps) {
    for (Operation *user : op->getUsers()) {
      if (!positions.contains(user))
        return ends;
      pending[positions.at(user)] = user;
    }
    op = pending.empty() ? nullptr : pending.extract(pending.begin()).mapped();
    const Nest *nest = op ? nestOf(op) : nullptr;
    if (!nest || !nest->isElementwise() || !nest->fitsInTile() ||
        (owners.contains(op) && owners.at(op) != contraction))
      break;
    unsigned bits = std::max(
        8u, getElementTypeOrSelf(op->getResult(0)).getIntOrFloatBitWidth());
    if (pending.empty() && !nest->isView && bits <= narrowest) {
      narrowest = bits;
      ends.push_back(op);
    }
  }
  return ends;
}

/// Keeps a contraction's own bias and rescale from being taken by a later layer
/// that they feed, which would leave 32-bit sums to be stored.
void Fuser::reserveTail(Operation *contraction) {
  SmallVector<Operation *> chain;
  SmallVector<Operation *> ends = findTailEnds(contraction);
  for (Operation *op = contraction;
       op->hasOneUse() && !ends.empty() && op != ends.back();) {
    Value flowing = op->getResult(0);
    op = *op->user_begin();
    auto isOwn = [&](const Nest::Access &read) {
      return read.tensor == flowing || getConstant(skipReshapes(read.tensor));
    };
    if (!llvm::all_of(nestOf(op)->reads, isOwn))
      return;
    chain.push_back(op);
    if (llvm::is_contained(ends, op))
      for (Operation *link : chain)
        owners[link] = contraction;
  }
}

std::unique_ptr<Group> Fuser::formEpilogue(const Contraction &contraction) {
  MLIRContext *context = contraction.op->getContext();
  SmallVector<Operation *> ends = findTailEnds(contraction.op);
  for (Operation *end : llvm::reverse(ends)) {
    const Nest &nest = *nestOf(end);
    Builder builder(*this, context, nest.extents, &contraction);
    builder.isForContraction = true;
    if (std::unique_ptr<Group> group = builder.fromRoot(end, nest))
      return group;
  }
  Shape extents{contraction.pixels(), contraction.outChannels};
  Value result = contraction.op->getResult(0);
  SmallVector<Operation *> users(result.getUsers());
  std::unique_ptr<Group> group =
      Builder(*this, context, extents, &contraction)
          .fromRead(users, result, Form::rowMajor(extents));
  group->ops = {contraction.op};
  group->program.outputs.front().tensor = result;
  return group;
}

std::vector<Layer> Fuser::formLayers(std::vector<Contraction> contractions) {
  for (const Contraction &contraction : contractions) {
    owners[contraction.op] = contraction.op;
    reserveTail(contraction.op);
  }
  // Last first, so that where two layers meet, the later one joins them.
  std::vector<Layer> layers;
  for (Contraction &contraction : llvm::reverse(contractions)) {
    std::unique_ptr<Group> epilogue = formEpilogue(contraction);
    for (Operation *op : epilogue->ops)
      owners[op] = contraction.op;
    layers.push_back({std::move(contraction), nullptr, std::move(epilogue)});
  }
  for (Layer &layer : layers) {
    const Contraction &contraction = layer.contraction;
    SmallVector<Operation *> users;
    if (contraction.input != contraction.weights)
      users.push_back(contraction.op);
    if (contraction.pad && contraction.pad->hasOneUse())
      users.push_back(contraction.pad);
    Builder builder(*this, contraction.op->getContext(),
                    contraction.inputExtents());
    builder.isForContraction = true;
    layer.prologue =
        builder.fromRead(users, contraction.input, contraction.inputForm);
  }
  return layers;
}

} // namespace tosac::kernel
