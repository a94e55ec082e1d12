#include "lib/Dialect/Attributes.h"
#include "lib/Dialect/Signature.h"
#include "lib/Formats/Readers.h"
#include "lib/Formats/Tflite/ReadTflite.h"
#include "lib/Import/Passes.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"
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
  }

  LogicalResult addOutputs(StringRef name) {
    // An operator's first result often has its name too.
    for (auto custom : body.getOps<tosa::CustomOp>())
      if (custom.getOperatorName() == name) {
        stopBefore(custom);
        return success();
      }
    if (Operation *layer = layers.lookup(name)) {
      addLayer(layer->getResult(0));
      return success();
    }
    for (unsigned index = 0; index < entry.getNumResults(); ++index)
      if (marks::portName.get(entry.getResultAttrDict(index)) ==
          StringAttr::get(entry.getContext(), name)) {
        keepOutput(index);
        return success();
      }
    return reportUnknown(name);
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

  /// Gives what `custom` takes, and the outputs that do not depend on it.
  void stopBefore(Operation *custom) {
    DenseSet<Operation *> after{custom};
    for (Operation &op : llvm::make_range(custom->getIterator(), body.end()))
      if (after.contains(&op))
        for (Operation *user : op.getUsers())
          after.insert(body.findAncestorOpInBlock(*user));
    for (Value operand : custom->getOperands())
      if (!isConstantData(operand))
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
    entry.walk([&](tosa::VariableWriteOp write) {
      writers[write.getName()].push_back(body.findAncestorOpInBlock(*write));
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
        if (variables.insert(variable).second)
          llvm::append_range(pending, writers[variable]);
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
    for (const std::string &name : tensors)
      if (failed(cutter.addOutputs(name)))
        return signalPassFailure();
    cutter.finish();
  }
};

} // namespace
