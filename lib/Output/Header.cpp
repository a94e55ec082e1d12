#include "lib/Dialect/Interface.h"
#include "lib/Offload/DriverHeader.h"
#include "lib/Output/Description.h"
#include "lib/Output/Emit.h"
#include "lib/Output/Recognize.h"
#include "lib/Output/WeightFile.h"
#include "lib/Target/Profile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace tosac;
using llvm::formatv;

static constexpr StringLiteral headerOpening = "/* Written by tosa-compile ";

bool tosac::isGeneratedHeader(StringRef text) {
  text.consume_front("\xef\xbb\xbf");
  return text.starts_with(headerOpening);
}

/// Text from a model, for a comment. Without '*', '?', '\' and line breaks it
/// can neither end the comment nor form a trigraph.
static std::string toCommentText(StringRef text) {
  std::string safe;
  for (char c : text.take_front(200))
    safe += llvm::isPrint(c) && !StringRef("*?\\").contains(c) ? c : '_';
  return safe;
}

static std::string getCType(Type element) {
  if (element.isF32())
    return "float";
  if (element.isF64())
    return "double";
  bool isUnsigned = isa<FloatType>(element) || element.isUnsignedInteger() ||
                    element.isInteger(1);
  return formatv("{0}int{1}_t", isUnsigned ? "u" : "",
                 8 * getStorageBytes(element));
}

static StringRef describeStorage(Type element) {
  if (element.isF32() || element.isF64() || element.isIndex())
    return "";
  if (isa<FloatType>(element))
    return ", as raw bits";
  if (element.isInteger(1))
    return ", as 0 or 1";
  if (element.getIntOrFloatBitWidth() != 8 * getStorageBytes(element))
    return ", one value in each element";
  return "";
}

/// Such as `input0 "image": tensor<1x8x8x3xi8>`.
static std::string describePort(const Twine &label, const TensorPort &port) {
  std::string name =
      port.name.empty() ? "" : " \"" + toCommentText(port.name) + "\"";
  return formatv("{0}{1}: {2}{3}", label.str(), name, port.type,
                 describeStorage(port.type.getElementType()));
}

/// Calls `visit(label, port, isInput)` in the order of the C parameters.
static void forEachPort(ArrayRef<TensorPort> inputs,
                        ArrayRef<TensorPort> outputs, auto &&visit) {
  for (auto [index, port] : llvm::enumerate(inputs))
    visit("input" + std::to_string(index), port, true);
  for (auto [index, port] : llvm::enumerate(outputs))
    visit("output" + std::to_string(index), port, false);
}

static std::string listParameters(ArrayRef<TensorPort> inputs,
                                  ArrayRef<TensorPort> outputs) {
  std::string list;
  forEachPort(inputs, outputs,
              [&](StringRef label, const TensorPort &port, bool isInput) {
                list += formatv(", {0}{1} *{2}", isInput ? "const " : "",
                                getCType(port.type.getElementType()), label);
              });
  return list;
}

/// A `float`, so that a CPU without doubles needs none. Nine digits tell all
/// floats apart.
static std::string formatScale(double scale) {
  bool isFloat = std::isnormal(static_cast<float>(scale));
  return formatv("{0}", llvm::format(isFloat ? "%#.9gf" : "%#.17g", scale));
}

static void printQuantisationMacros(StringRef define,
                                    const Quantisation &values,
                                    raw_ostream &os) {
  if (!values.axis) {
    os << define << "_SCALE " << formatScale(values.scales.front()) << "\n"
       << define << "_ZERO_POINT (" << values.zeroPoints.front() << ")\n";
    return;
  }
  os << define << "_QUANTISED_AXIS " << *values.axis << "\n"
     << define << "_SCALES {"
     << llvm::join(llvm::map_range(values.scales, formatScale), ", ") << "}\n"
     << define << "_ZERO_POINTS {";
  llvm::interleaveComma(values.zeroPoints, os);
  os << "}\n";
}

static void printPortMacros(StringRef name, StringRef label,
                            const TensorPort &port, raw_ostream &os) {
  std::string macro = (name + "_" + label).str();
  std::string define = "#define " + StringRef(macro).upper();
  os << "/* " << describePort(label, port) << " */\n"
     << "typedef " << getCType(port.type.getElementType()) << " " << macro
     << "_t;\n"
     << define << "_RANK " << port.type.getRank() << "\n";
  // C99 has no empty initialiser.
  if (port.type.getRank() > 0) {
    os << define << "_SHAPE {";
    llvm::interleaveComma(port.type.getShape(), os);
    os << "}\n";
  }
  os << define << "_ELEMENTS " << port.type.getNumElements() << "\n"
     << define << "_BYTES " << port.getBytes() << "\n";
  if (port.arenaOffset)
    os << define << "_ARENA_OFFSET " << *port.arenaOffset << "\n";
  if (std::optional<Quantisation> values = getPortQuantisation(port.quantised))
    printQuantisationMacros(define, *values, os);
  os << "\n";
}

static void printArenaFunctions(const ModelInterface &model, raw_ostream &os) {
  os << "size_t " << model.getArenaBytesSymbol() << "(void);\n\n"
     << "/* Call once for each arena: it sets the model's variables.";
  if (model.weightBytes == 0) {
    os << " */\nvoid " << model.getInitSymbol() << "(void *arena);\n\n";
    return;
  }
  os << " It takes the\n"
        " * weight file's bytes, which must stay where they are. Run the model "
        "only\n"
        " * after success. Returns:\n"
        " *   0  success\n";
  for (auto [index, failure] : llvm::enumerate(weightFileFailures))
    os << formatv(" * {0,3}  {1}\n", index + 1, failure);
  os << " */\nint " << model.getInitSymbol()
     << "(void *arena, const void *weights, size_t weight_bytes);\n\n";
}

static void printRunFunction(const ModelInterface &model, raw_ostream &os) {
  os << "/* Tensors are dense and row-major, and no output may overlap "
        "another\n"
        " * buffer. Returns:\n"
        " *   0  success\n";
  for (auto [index, failure] : llvm::enumerate(model.failures))
    os << formatv(" * {0,3}  {1}\n", index + 1, toCommentText(failure));
  os << " */\nint " << model.getRunSymbol() << "(void *arena"
     << listParameters(model.inputs, model.outputs) << ");\n\n";
}

static void printUserFunctions(const ModelInterface &model, raw_ostream &os) {
  for (const CustomFunction &function : model.customFunctions) {
    os << formatv("/* You define this: the operator \"{0}\" of the domain "
                  "\"{1}\".\n",
                  toCommentText(function.operatorName),
                  toCommentText(function.domain))
       << " * It gets the op's implementation_attrs, and returns 0 on "
          "success.\n";
    forEachPort(function.inputs, function.outputs,
                [&](StringRef label, const TensorPort &port, bool) {
                  os << " *   " << describePort(label, port) << "\n";
                });
    os << " */\nint " << function.symbol
       << "(const char *attributes, size_t attribute_bytes"
       << listParameters(function.inputs, function.outputs) << ");\n\n";
  }
  if (model.callsRegions)
    os << "/* You define this: it runs region<region>.tosa on the tensors "
          "that\n"
          " * manifest.json lists for it, and returns 0 on success. */\n"
       << "int " << model.getRunRegionSymbol()
       << "(int region, const void *const *inputs, void *const *outputs);\n\n";
}

LogicalResult tosac::emitHeader(ModuleOp module, raw_ostream &os) {
  FailureOr<ModelInterface> model = getModelInterface(module);
  const Profile *profile = getTargetProfile(module);
  if (failed(model) || !profile)
    return failure();
  std::string macro = StringRef(model->name).upper();
  os << headerOpening << "for the target \"" << toCommentText(profile->name)
     << "\". */\n\n"
     << formatv("#ifndef TOSA_COMPILE_{0}_H\n#define TOSA_COMPILE_{0}_H\n\n",
                model->name)
     << "#include <stddef.h>\n#include <stdint.h>\n\n"
     << "/* The arena is yours, and holds all of one instance's state. */\n"
     << formatv("#define {0}_ARENA_BYTES {1}\n", macro, model->arenaBytes)
     << formatv("#define {0}_ARENA_ALIGNMENT {1}\n\n", macro, bufferAlignment);
  if (model->weightBytes > 0)
    os << formatv("#define {0}_WEIGHT_BYTES {1}\n\n", macro,
                  model->weightBytes);
  for (const ModelInterface &entry : model->getRunnable())
    forEachPort(entry.inputs, entry.outputs,
                [&](StringRef label, const TensorPort &port, bool) {
                  printPortMacros(entry.name, label, port, os);
                });
  os << "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n";
  printArenaFunctions(*model, os);
  for (const ModelInterface &entry : model->getRunnable()) {
    printRunFunction(entry, os);
    printUserFunctions(entry, os);
  }
  printDriverHeader(module, *model, *profile, os);
  os << "#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
  return success();
}
