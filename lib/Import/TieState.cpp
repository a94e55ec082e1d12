#include "lib/Dialect/Signature.h"
#include "lib/Import/Passes.h"
#include "lib/Support/Json.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/BitVector.h"

namespace tosac {
#define GEN_PASS_DEF_TIESTATEPASS
#include "lib/Import/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

namespace {

/// An input or output that a tie names.
struct TiedPort {
  unsigned index;
  /// What a '*' stood for, if one did.
  std::optional<StringRef> stem;
};

/// Turns ports of the entry function into variables, one tie at a time.
class StateTier {
public:
  explicit StateTier(func::FuncOp entry)
      : entry(entry), signature(getSignature(entry)),
        symbols(entry->getParentOp()), tiedInputs(entry.getNumArguments()),
        tiedOutputs(entry.getNumResults()) {}

  LogicalResult tie(StringRef text);
  LogicalResult eraseTiedPorts();

private:
  InFlightDiagnostic refuse() {
    return emitError(entry.getLoc()) << "--state=" << current << ": ";
  }
  FailureOr<SmallVector<TiedPort>> find(StringRef text, ArrayRef<Port> ports,
                                        StringRef kind);
  LogicalResult addVariable(unsigned output, std::optional<unsigned> input);

  func::FuncOp entry;
  Signature signature;
  SymbolTable symbols;
  llvm::BitVector tiedInputs, tiedOutputs;
  StringRef current;
  unsigned nextNumber = 0;
};

} // namespace

FailureOr<SmallVector<TiedPort>>
StateTier::find(StringRef text, ArrayRef<Port> ports, StringRef kind) {
  SmallVector<TiedPort> found;
  auto [firstText, lastText] = text.split('-');
  unsigned first = 0, last = 0;
  if (!firstText.getAsInteger(10, first) &&
      !(text.contains('-') ? lastText : firstText).getAsInteger(10, last)) {
    if (first > last || last >= ports.size())
      return refuse() << quote(text) << " is no range of the model's "
                      << ports.size() << " " << kind
                      << "s; count them from 0, and see --emit=signature";
    for (unsigned index : llvm::seq_inclusive(first, last))
      found.push_back({index, std::nullopt});
    return found;
  }
  auto [start, end] = text.split('*');
  for (auto [index, port] : llvm::enumerate(ports)) {
    StringRef stem = port.name;
    if (!stem.empty() && stem == text)
      found.push_back({static_cast<unsigned>(index), std::nullopt});
    else if (!stem.empty() && text.contains('*') && stem.consume_front(start) &&
             stem.consume_back(end))
      found.push_back({static_cast<unsigned>(index), stem});
  }
  if (found.empty())
    return refuse() << "the model has no " << kind << " " << quote(text)
                    << "; give a number, a range such as 1-60, or a name that "
                       "--emit=signature lists";
  return found;
}

LogicalResult StateTier::addVariable(unsigned output,
                                     std::optional<unsigned> input) {
  if (tiedOutputs[output] || (input && tiedInputs[*input]))
    return refuse() << (tiedOutputs[output] ? "output " : "input ")
                    << (tiedOutputs[output] ? output : input.value_or(0))
                    << " is tied twice; name it once";
  const Port &port = signature.outputs[output];
  auto type = dyn_cast<RankedTensorType>(port.type);
  if (!type || !type.hasStaticShape())
    return refuse() << "output " << output << " has type " << port.type
                    << ", but state needs a static shape; pin the inputs with "
                       "--input-shape";
  if (input) {
    const Port &tied = signature.inputs[*input];
    if (tied.type != type ||
        tied.declaredElementType != port.declaredElementType)
      return refuse() << "output " << output << " is a "
                      << type.clone(port.declaredElementType) << ", but input "
                      << *input << " is a "
                      << (tied.type == type
                              ? type.clone(tied.declaredElementType)
                              : tied.type)
                      << "; tie tensors of one type and shape";
  }

  std::string name = "state." + std::to_string(nextNumber++);
  while (symbols.lookup(name))
    name = "state." + std::to_string(nextNumber++);
  ImplicitLocOpBuilder builder(entry.getLoc(), entry);
  tosa::VariableOp::create(builder, builder.getStringAttr(name),
                           builder.getIndexTensorAttr(type.getShape()),
                           TypeAttr::get(type.getElementType()),
                           /*initial_value=*/Attribute());
  if (input) {
    builder.setInsertionPointToStart(&entry.front());
    entry.getArgument(*input).replaceAllUsesWith(
        tosa::VariableReadOp::create(builder, type, name));
    tiedInputs.set(*input);
  }
  Operation *terminator = entry.front().getTerminator();
  builder.setInsertionPoint(terminator);
  tosa::VariableWriteOp::create(builder, name, terminator->getOperand(output));
  tiedOutputs.set(output);
  return success();
}

LogicalResult StateTier::tie(StringRef text) {
  current = text;
  auto [outputText, inputText] = text.split('=');
  auto outputs = find(outputText, signature.outputs, "output");
  if (failed(outputs))
    return failure();
  if (!text.contains('='))
    return success(llvm::all_of(*outputs, [&](const TiedPort &output) {
      return succeeded(addVariable(output.index, std::nullopt));
    }));

  auto inputs = find(inputText, signature.inputs, "input");
  if (failed(inputs))
    return failure();
  if (inputs->size() != outputs->size())
    return refuse() << "it names " << outputs->size() << " of the outputs and "
                    << inputs->size() << " of the inputs; name as many of each";
  for (auto [position, output] : llvm::enumerate(*outputs)) {
    const TiedPort *input = &(*inputs)[position];
    if (output.stem && input->stem)
      input = llvm::find_if(*inputs, [&](const TiedPort &candidate) {
        return candidate.stem == output.stem;
      });
    if (input == inputs->end())
      return refuse() << "no input matches the output "
                      << quote(signature.outputs[output.index].name)
                      << "; let '*' stand for the same text on both sides";
    if (failed(addVariable(output.index, input->index)))
      return failure();
  }
  return success();
}

LogicalResult StateTier::eraseTiedPorts() {
  entry.front().getTerminator()->eraseOperands(tiedOutputs);
  return success(succeeded(entry.eraseResults(tiedOutputs)) &&
                 succeeded(entry.eraseArguments(tiedInputs)));
}

namespace {

struct TieStatePass : tosac::impl::TieStatePassBase<TieStatePass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp entry = getEntryFunction(getOperation());
    if (ties.empty() || !entry)
      return markAllAnalysesPreserved();
    if (!entry.getBody().hasOneBlock()) {
      emitError(entry.getLoc()) << "--state needs a function of one block; "
                                   "express its branches with tosa.cond_if";
      return signalPassFailure();
    }
    StateTier tier(entry);
    for (const std::string &text : ties)
      if (failed(tier.tie(text)))
        return signalPassFailure();
    if (failed(tier.eraseTiedPorts()))
      signalPassFailure();
  }
};

} // namespace
