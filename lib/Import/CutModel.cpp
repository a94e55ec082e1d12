#include "lib/Dialect/Attributes.h"
#include "lib/Dialect/Signature.h"
#include "lib/Formats/Readers.h"
#include "lib/Formats/Tflite/ReadTflite.h"
#include "lib/Import/Passes.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace tosac {
#define GEN_PASS_DEF_CUTMODELPASS
#include "lib/Import/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

static StringRef getLayerName(Operation *op) {
  auto name = op->getLoc()->findInstanceOf<NameLoc>();
  return name ? name.getName().strref() : "";
}

namespace {

class ModelCutter {
public:
  explicit ModelCutter(func::FuncOp entry) : entry(entry), body(entry.front()) {
    // A layer can be many ops of one name, and the last gives its tensor.
    bool isTflite = llvm::any_of(
        body, [](Operation &op) { return tflite::givesFileTensor(&op); });
    for (Operation &op : body)
      if (isTflite ? tflite::givesFileTensor(&op)
                   : op.getNumResults() > 0 &&
                         isa<TensorType>(op.getResult(0).getType()))
        layers[getLayerName(&op)] = &op;
    layers.erase("");
    for (auto custom : body.getOps<tosa::CustomOp>())
      customs[custom.getOperatorName()].push_back(custom);
    for (unsigned index = 0; index < entry.getNumResults(); ++index)
      if (StringAttr name = marks::portName.get(entry.getResultAttrDict(index)))
        ports.try_emplace(name.strref(), index);
    for (StringRef name : llvm::make_first_range(layers))
      allowFor(name);
    llvm::for_each(customs.keys(), [&](StringRef name) { allowFor(name); });
    llvm::for_each(ports.keys(), [&](StringRef name) { allowFor(name); });
  }

  /// The command line splits names at commas, which a name can also hold. The
  /// longest run of `pieces` that is a name wins.
  LogicalResult addOutputs(ArrayRef<std::string> pieces) {
    while (!pieces.empty()) {
      size_t count = std::min(pieces.size(), maxPiecesOfName);
      while (count > 0 && !addNamed(llvm::join(pieces.take_front(count), ",")))
        --count;
      if (count == 0)
        return reportUnknown(pieces.front());
      pieces = pieces.drop_front(count);
    }
    return success();
  }

  void finish() {
    body.back().setOperands(outputs);
    entry.setType(FunctionType::get(entry.getContext(),
                                    entry.getArgumentTypes(),
                                    ValueRange(outputs).getTypes()));
    entry.setAllResultAttrs(records);
    eraseUnneededOps();
  }

private:
  void allowFor(StringRef name) {
    maxPiecesOfName = std::max(maxPiecesOfName, name.count(',') + 1);
  }

  bool addNamed(StringRef name) {
    // An operator's first result often has its name too.
    if (auto found = customs.find(name); found != customs.end())
      stopBefore(found->second);
    else if (Operation *layer = layers.lookup(name))
      addLayer(layer->getResult(0));
    else if (auto port = ports.find(name); port != ports.end())
      keepOutput(port->second);
    else
      return false;
    return true;
  }

  void addLayer(Value value) {
    NamedAttrList record;
    Operation *op = tflite::findFileTensor(value);
    if (op) {
      auto [exposed, declared] = tflite::exposeFileTensor(op);
      value = exposed;
      record.set(marks::portType.name, TypeAttr::get(declared));
    } else {
      op = value.getDefiningOp();
    }
    if (op && !getLayerName(op).empty())
      record.set(marks::portName.name,
                 StringAttr::get(entry.getContext(), getLayerName(op)));
    outputs.push_back(value);
    records.push_back(record.getDictionary(entry.getContext()));
  }

  void keepOutput(unsigned index) {
    outputs.push_back(body.back().getOperand(index));
    records.push_back(NamedAttrList(entry.getResultAttrDict(index))
                          .getDictionary(entry.getContext()));
  }

  /// Gives what `stops` take and the outputs, but none that depends on them.
  void stopBefore(ArrayRef<Operation *> stops) {
    DenseSet<Operation *> after(stops.begin(), stops.end());
    for (Operation &op : body)
      if (after.contains(&op))
        for (Operation *user : op.getUsers())
          after.insert(body.findAncestorOpInBlock(*user));
    for (Operation *custom : stops)
      for (Value operand : custom->getOperands())
        if (!isConstantData(operand) &&
            !after.contains(operand.getDefiningOp()))
          addLayer(operand);
    for (auto [index, output] : llvm::enumerate(body.back().getOperands()))
      if (!after.contains(output.getDefiningOp()))
        keepOutput(index);
  }

  /// An unsigned constant stands behind a rescale.
  static bool isConstantData(Value value) {
    if (auto rescale = value.getDefiningOp<tosa::RescaleOp>())
      value = rescale.getInput();
    return matchPattern(value, m_Constant());
  }

  LogicalResult reportUnknown(StringRef name) {
    InFlightDiagnostic error = emitError(entry.getLoc())
                               << "--cut: the model has no tensor named '"
                               << getExcerpt(name, 400) << "'; ";
    if (layers.empty())
      return error << "it names none, so export it with its locations";
    auto getDistance = [&](StringRef other) {
      return std::pair(
          !other.contains(name),
          other.take_front(200).edit_distance(name.take_front(200)));
    };
    StringRef nearest = layers.front().first;
    for (StringRef other : llvm::make_first_range(layers))
      if (getDistance(other) < getDistance(nearest))
        nearest = other;
    return error << "the nearest is '" << getExcerpt(nearest, 400) << "'";
  }

  /// An op is needed if an output depends on it, in this call or, through a
  /// variable, in a later one.
  void eraseUnneededOps() {
    llvm::StringMap<SmallVector<Operation *>> writers;
    SmallVector<Operation *> writersOfAny;
    entry.walk([&](Operation *op) {
      if (auto write = dyn_cast<tosa::VariableWriteOp>(op))
        writers[write.getName()].push_back(body.findAncestorOpInBlock(*op));
      // A write that was refused must still be reported.
      if (auto names = tflite::findRefusedWrites(op)) {
        if (names->empty())
          writersOfAny.push_back(body.findAncestorOpInBlock(*op));
        for (StringRef name : *names)
          writers[name].push_back(body.findAncestorOpInBlock(*op));
      }
    });
    DenseSet<Operation *> needed;
    llvm::StringSet<> variables;
    SmallVector<Operation *> pending{&body.back()};
    while (!pending.empty()) {
      Operation *top = pending.pop_back_val();
      if (!needed.insert(top).second)
        continue;
      top->walk([&](Operation *op) {
        for (Value operand : op->getOperands())
          if (Operation *source = operand.getDefiningOp();
              source && source->getBlock() == &body)
            pending.push_back(source);
        StringRef variable;
        if (auto read = dyn_cast<tosa::VariableReadOp>(op))
          variable = read.getName();
        if (auto write = dyn_cast<tosa::VariableWriteOp>(op))
          variable = write.getName();
        if (!variable.empty() && variables.insert(variable).second) {
          llvm::append_range(pending, writers[variable]);
          llvm::append_range(pending, std::exchange(writersOfAny, {}));
        }
      });
    }
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
      if (!needed.contains(&op) && !isa<tosa::VariableOp>(op))
        op.erase();
    entry->getParentOp()->walk([&](tosa::VariableOp variable) {
      if (!variables.contains(variable.getSymName()))
        variable.erase();
    });
  }

  func::FuncOp entry;
  Block &body;
  llvm::MapVector<StringRef, Operation *> layers;
  llvm::StringMap<SmallVector<Operation *>> customs;
  llvm::StringMap<unsigned> ports;
  size_t maxPiecesOfName = 1;
  SmallVector<Value> outputs;
  SmallVector<DictionaryAttr> records;
};

struct CutModelPass : tosac::impl::CutModelPassBase<CutModelPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp entry = getEntryFunction(getOperation());
    if (!entry || tensors.empty())
      return;
    ModelCutter cutter(entry);
    if (failed(cutter.addOutputs(*tensors)))
      return signalPassFailure();
    cutter.finish();
  }
};

} // namespace
