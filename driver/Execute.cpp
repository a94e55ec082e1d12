#include "driver/Execute.h"

#include "driver/Arrays.h"
#include "driver/Console.h"
#include "lib/Dialect/Interface.h"
#include "lib/Dialect/Signature.h"
#include "lib/Jit/Run.h"
#include "lib/Offload/DriverCheck.h"
#include "lib/Support/Json.h"
#include "lib/Support/Resources.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tosac;

namespace {

/// An input or a result, as messages name it.
struct NamedTensor {
  std::string label;
  ShapedType type;
};

/// What `--input`, `--output` and `--expect` must agree with.
struct ModelTensors {
  std::vector<NamedTensor> inputs, results;
};

} // namespace

static void addTensor(std::vector<NamedTensor> &list, StringRef role,
                      StringRef name, ShapedType type) {
  std::string label = (role + " " + Twine(list.size())).str();
  list.push_back(
      {name.empty() ? label : label + " (" + quote(name) + ")", type});
}

static ModelTensors getCompiledTensors(const ModelInterface &interface) {
  ModelTensors tensors;
  for (const auto &port : interface.inputs)
    addTensor(tensors.inputs, "input", port.name, port.type);
  for (const auto &port : interface.outputs)
    addTensor(tensors.results, "result", port.name, port.type);
  return tensors;
}

/// The tensors as the model declares them, where it is plain before import
/// which function runs. This lets a wrong file be named, and named at once.
static std::optional<ModelTensors> getDeclaredTensors(ModuleOp module,
                                                      StringRef entry) {
  auto candidates = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [&](func::FuncOp function) {
        return entry.empty() ? function.isPublic()
                             : function.getName() == entry;
      });
  if (candidates.size() > 1)
    llvm::erase_if(candidates, [](func::FuncOp function) {
      return function.getName() != "main";
    });
  if (candidates.size() != 1)
    return std::nullopt;

  Signature signature = getSignature(candidates.front());
  ModelTensors tensors;
  auto addAll = [](std::vector<NamedTensor> &list, StringRef role,
                   auto &ports) {
    for (const auto &port : ports) {
      auto type = dyn_cast<TensorType>(port.type);
      if (!type || !port.storageElementType.isIntOrFloat())
        return false;
      addTensor(list, role, port.name, type.clone(port.storageElementType));
    }
    return true;
  };
  if (!addAll(tensors.inputs, "input", signature.inputs) ||
      !addAll(tensors.results, "result", signature.outputs))
    return std::nullopt;
  return tensors;
}

static LogicalResult checkCount(const Request &request, StringRef flag,
                                size_t given, StringRef role,
                                ArrayRef<NamedTensor> tensors) {
  if (given == tensors.size())
    return success();
  std::string list;
  for (const NamedTensor &tensor : tensors.take_front(8))
    list += "\n  " + tensor.label + ": " + describeArray(tensor.type);
  return refuse(request.model + ": the model has " + Twine(tensors.size()) +
                " " + role + (tensors.size() == 1 ? "" : "s") + ", but " +
                flag + " names " + Twine(given) + "; give one " + flag +
                "=FILE.npy for each, in order" + list);
}

static LogicalResult checkFiles(const Request &request,
                                ArrayRef<NpyArray> inputs,
                                const ModelTensors &tensors) {
  const RunRequest &run = *request.run;
  if (failed(checkCount(request, "--input", inputs.size(), "input",
                        tensors.inputs)))
    return failure();
  for (auto [flag, count] : {std::pair("--output", run.outputs.size()),
                             std::pair("--expect", run.expected.size())})
    if (count &&
        failed(checkCount(request, flag, count, "result", tensors.results)))
      return failure();

  for (auto [path, array, tensor] :
       llvm::zip(run.inputs, inputs, tensors.inputs)) {
    if (!fitsType(array, tensor.type))
      return refuse(path + ": it holds " + describeArray(array) + ", but " +
                    tensor.label + " needs " + describeArray(tensor.type) +
                    "; convert the array, or check the order of --input");
    if (auto problem = findValueOutOfRange(array, tensor.type.getElementType()))
      return refuse(path + ": " + *problem + ", the type of " + tensor.label +
                    "; clip the values to its range");
  }
  return success();
}

static FailureOr<std::vector<NpyArray>>
readArrays(ArrayRef<std::string> paths) {
  std::vector<NpyArray> arrays;
  for (const std::string &path : paths) {
    FailureOr<NpyArray> array = orRefuse(readNpy(path));
    if (failed(array))
      return failure();
    arrays.push_back(std::move(*array));
  }
  return arrays;
}

static LogicalResult pinShapes(Compilation &compilation,
                               ArrayRef<NpyArray> inputs) {
  auto &shapes = compilation.options.inputShapes;
  for (auto [path, array, shape] :
       llvm::zip(compilation.request.run->inputs, inputs, shapes))
    if (failed(verifyCompatibleShape(shape, array.shape)))
      return refuse(path + ": it holds " + describeArray(array) +
                    ", which is not the shape that --input-shape gives; leave "
                    "that flag out, since --run takes shapes from the inputs");
  shapes.resize(std::max(shapes.size(), inputs.size()));
  for (auto [array, shape] : llvm::zip(inputs, shapes))
    shape = array.shape;
  return success();
}

static FailureOr<ModelTensors> compileForInputs(Compilation &compilation,
                                                ArrayRef<NpyArray> inputs) {
  const Request &request = compilation.request;
  // The files then stand for only some of the inputs that the model declares.
  bool hasState = !request.options.state.empty();
  if (auto declared =
          getDeclaredTensors(compilation.module, request.options.entry);
      declared && request.options.cut.empty() && !hasState)
    if (failed(checkFiles(request, inputs, *declared)))
      return failure();
  if ((!hasState && failed(pinShapes(compilation, inputs))) ||
      failed(compilation.runThrough(Stage::Codegen)))
    return failure();
  releaseUnusedResources(compilation.module);
  FailureOr<ModelInterface> interface = getModelInterface(compilation.module);
  if (failed(interface))
    return failure();
  ModelTensors tensors = getCompiledTensors(*interface);
  if (failed(checkFiles(request, inputs, tensors)))
    return failure();
  return tensors;
}

static LogicalResult compareResult(const NamedTensor &tensor,
                                   const NpyArray &actual,
                                   const NpyArray &expected, StringRef path,
                                   Tolerance tolerance) {
  std::optional<std::string> problem;
  if (fitsType(expected, tensor.type))
    problem = findDifferences(actual, expected, tensor.type.getElementType(),
                              tolerance);
  else
    problem = "it is " + describeArray(tensor.type) + ", but the file holds " +
              describeArray(expected);
  return problem ? refuse(path + ": " + tensor.label +
                          " does not match: " + *problem)
                 : success();
}

/// Saves, compares or shows each result, and returns whether all matched.
static bool handleResults(const RunRequest &run, ArrayRef<NamedTensor> tensors,
                          const RunResult &result, ArrayRef<NpyArray> expected,
                          OutputFiles &files, raw_ostream &notes) {
  bool allMatch = true;
  for (auto [index, tensor, bytes] : llvm::enumerate(tensors, result.outputs)) {
    Type element = tensor.type.getElementType();
    NpyArray actual = {getNpyType(element), tensor.type.getShape().vec(),
                       std::string(bytes.begin(), bytes.end())};
    if (!run.outputs.empty())
      files.add(run.outputs[index], serializeNpy(actual));
    if (run.outputs.empty() && expected.empty())
      notes << tensor.label << ": " << describeArray(tensor.type)
            << previewValues(actual, element) << "\n";
    if (expected.empty())
      continue;
    if (succeeded(compareResult(tensor, actual, expected[index],
                                run.expected[index], run.tolerance)))
      notes << tensor.label << " matches " << run.expected[index] << "\n";
    else
      allMatch = false;
  }
  return allMatch;
}

ExitStatus tosac::compileAndRun(Compilation &compilation, OutputFiles &files) {
  const RunRequest &run = *compilation.request.run;
  FailureOr<std::vector<NpyArray>> inputs = readArrays(run.inputs);
  if (failed(inputs))
    return ExitStatus::Refused;
  FailureOr<std::vector<NpyArray>> expected = readArrays(run.expected);
  if (failed(expected))
    return ExitStatus::Refused;
  if (!run.driver.empty())
    if (llvm::Error error =
            DriverCheck::loadLibrary(run.driver, compilation.profile)) {
      (void)refuse(std::move(error));
      return ExitStatus::Refused;
    }
  FailureOr<ModelTensors> tensors = compileForInputs(compilation, *inputs);
  if (failed(tensors))
    return ExitStatus::Refused;

  setActivity("generating and running machine code");
  auto buffers = llvm::map_to_vector(*inputs, [](const NpyArray &array) {
    return ArrayRef(array.data.data(), array.data.size());
  });
  DriverCheck check(run.tolerance.relative, run.tolerance.absolute);
  FailureOr<RunResult> result =
      runModel(compilation.module, buffers,
               {.repeat = run.repeat, .guardPages = run.guardPages});
  if (failed(result))
    return ExitStatus::Refused;

  std::string text;
  llvm::raw_string_ostream notes(text);
  bool allMatch = check.getFirstDifference().empty();
  if (!allMatch)
    (void)refuse(run.driver + ": " + check.getFirstDifference());
  else if (!run.driver.empty())
    notes << run.driver << " matches in " << check.getComparisons()
          << " layers\n";
  allMatch &=
      handleResults(run, tensors->results, *result, *expected, files, notes);
  if (compilation.options.profile &&
      failed(printProfile(compilation.module, *result, notes)))
    return ExitStatus::Refused;
  if (run.repeat)
    printTiming(*result, notes);
  // Text after an array would spoil it.
  bool savesToStdout = llvm::any_of(run.outputs, isStandardOutput);
  if (!text.empty())
    files.add(savesToStdout ? "/dev/stderr" : "-", std::move(text));
  return allMatch ? ExitStatus::Done : ExitStatus::Mismatch;
}
