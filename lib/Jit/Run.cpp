#include "lib/Jit/Run.h"

#include "lib/Jit/CompiledModel.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/Process.h"

#include <chrono>
#include <cstring>
#include <sys/mman.h>

using namespace mlir;
using namespace tosac;

static double readClock() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

namespace {

/// The steps of the call in progress.
struct StepLog {
  void reset(size_t steps) {
    seconds.assign(steps, 0);
    counts.assign(steps, 0);
    current = -1;
  }

  void enter(int32_t step) {
    double now = readClock();
    if (current >= 0) {
      seconds[current] += now - since;
      ++counts[current];
    }
    current = step;
    since = now;
  }

  std::vector<double> seconds;
  std::vector<int64_t> counts;
  int32_t current = -1;
  double since = 0;
};

struct Unmap {
  void operator()(char *pages) const { munmap(pages, bytes); }
  size_t bytes;
};

enum class Against { PageBefore, PageAfter };

/// One instance of a model. Each buffer lies between two unmapped pages and
/// touches one of them.
class Instance {
public:
  Instance(const CompiledModel &model, Location loc)
      : model(model), interface(model.getInterface()), loc(loc) {}

  LogicalResult initialize(ArrayRef<ArrayRef<char>> inputs, Against side);
  LogicalResult call() const;
  std::vector<std::vector<char>> copyOutputs() const;

private:
  LogicalResult addBuffer(size_t bytes, const char *contents, Against side);

  const CompiledModel &model;
  const ModelInterface &interface;
  Location loc;
  std::vector<std::unique_ptr<char, Unmap>> mappings;
  std::vector<void *> arguments;
};

} // namespace

/// A buffer with `contents` is read-only. Any other starts as a pattern that
/// differs between the two sides, so that a result which depends on it shows.
LogicalResult Instance::addBuffer(size_t bytes, const char *contents,
                                  Against side) {
  auto refuse = [&] {
    std::string cause = llvm::sys::StrError();
    return emitError(loc) << "cannot allocate " << bytes
                          << " bytes to run the model: " << cause
                          << "; use smaller inputs";
  };
  size_t page = llvm::sys::Process::getPageSizeEstimate();
  size_t usable = llvm::alignTo(std::max<size_t>(bytes, 1), page);
  // LLVM's wrapper cannot ask for pages that allow no access.
  void *pages = mmap(nullptr, usable + 2 * page, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    return refuse();
  mappings.emplace_back(static_cast<char *>(pages), Unmap{usable + 2 * page});
  char *begin = mappings.back().get() + page;
  if (mprotect(begin, usable, PROT_READ | PROT_WRITE) != 0)
    return refuse();

  char *data = side == Against::PageBefore ? begin : begin + usable - bytes;
  arguments.push_back(data);
  if (!contents) {
    std::memset(data, side == Against::PageBefore ? 0x00 : 0xA5, bytes);
    return success();
  }
  std::memcpy(data, contents, bytes);
  if (mprotect(begin, usable, PROT_READ) != 0)
    return refuse();
  return success();
}

LogicalResult Instance::initialize(ArrayRef<ArrayRef<char>> inputs,
                                   Against side) {
  if (failed(addBuffer(interface.arenaBytes, nullptr, side)))
    return failure();
  for (ArrayRef<char> input : inputs)
    if (failed(addBuffer(input.size(), input.data(), side)))
      return failure();
  for (const TensorPort &output : interface.outputs)
    if (failed(addBuffer(output.getBytes(), nullptr, side)))
      return failure();
  model.initialize(arguments.front());
  return success();
}

LogicalResult Instance::call() const {
  size_t status = model.run(arguments);
  if (status == 0)
    return success();
  InFlightDiagnostic error = emitError(loc)
                             << "the model stopped with status " << status;
  if (status <= interface.failures.size())
    error << ": " << interface.failures[status - 1];
  return error << "; check the values of its inputs";
}

std::vector<std::vector<char>> Instance::copyOutputs() const {
  std::vector<std::vector<char>> outputs;
  for (auto [port, pointer] :
       llvm::zip(interface.outputs,
                 ArrayRef(arguments).take_back(interface.outputs.size()))) {
    const char *data = static_cast<const char *>(pointer);
    outputs.emplace_back(data, data + port.getBytes());
  }
  return outputs;
}

double tosac::getMedian(std::vector<double> values) {
  auto middle = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

static LogicalResult timeCalls(const Instance &instance, unsigned repeat,
                               StepLog &stepLog, RunResult &result) {
  size_t steps = stepLog.seconds.size();
  std::vector<std::vector<double>> samples(steps);
  for (unsigned call = 0; call < repeat; ++call) {
    stepLog.reset(steps);
    double start = readClock();
    if (failed(instance.call()))
      return failure();
    result.seconds.push_back(readClock() - start);
    for (auto [all, latest] : llvm::zip(samples, stepLog.seconds))
      all.push_back(latest);
  }
  for (std::vector<double> &all : samples)
    result.stepSeconds.push_back(getMedian(std::move(all)));
  result.stepCounts = stepLog.counts;
  return success();
}

FailureOr<RunResult> tosac::runModel(ModuleOp module,
                                     ArrayRef<ArrayRef<char>> inputs,
                                     const RunOptions &options) {
  Location loc = module.getLoc();
  FailureOr<ModelInterface> interface = getModelInterface(module);
  if (failed(interface))
    return failure();
  if (!llvm::equal(inputs, interface->inputs,
                   [](ArrayRef<char> given, const TensorPort &port) {
                     return static_cast<int64_t>(given.size()) ==
                            port.getBytes();
                   }))
    return emitError(loc) << "the inputs differ from the model's in number or "
                             "size; give one of the right shape for each";
  StepLog stepLog;
  FailureOr<CompiledModel> model =
      CompiledModel::load(module, [&](int32_t step) { stepLog.enter(step); });
  if (failed(model))
    return failure();

  stepLog.reset(interface->steps.size());
  Instance instance(*model, loc);
  if (failed(instance.initialize(inputs, Against::PageBefore)) ||
      failed(instance.call()))
    return failure();
  RunResult result{instance.copyOutputs()};
  if (options.guardPages) {
    Instance second(*model, loc);
    if (failed(second.initialize(inputs, Against::PageAfter)) ||
        failed(second.call()))
      return failure();
    if (second.copyOutputs() != result.outputs)
      return emitError(loc) << "the results depend on memory that the model "
                               "never wrote; unless it reads a tensor.empty, "
                               "report this as a fault of the compiler";
  }
  if (options.repeat > 0 &&
      failed(timeCalls(instance, options.repeat, stepLog, result)))
    return failure();
  return result;
}
