// Times compiling and running, for each model and target. It starts the
// tosa-compile beside it and calls the C interface, as a user would.

#include "bench/Case.h"
#include "lib/Target/Profile.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <array>
#include <benchmark/benchmark.h>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

using namespace tosac;

namespace {

/// One model on one target.
struct Job {
  std::shared_ptr<const Case> model;
  std::vector<std::string> command;
  /// Where its files go, without an extension.
  std::string stem;
  /// Built on the first run, and kept for the repetitions.
  llvm::sys::DynamicLibrary library;
};

struct Arguments {
  std::vector<std::string> targets, flags, folders;
};

} // namespace

static bool anyFailed = false;

static void fail(benchmark::State &state, const char *message) {
  anyFailed = true;
  state.SkipWithError(message);
}

/// Returns the compiler's peak memory in bytes, or nothing if it failed.
static std::optional<double> compile(const Job &job, llvm::StringRef output) {
  std::vector<llvm::StringRef> command(job.command.begin(), job.command.end());
  command.insert(command.end(), {"-o", output});
  std::optional<llvm::sys::ProcessStatistics> usage;
  if (llvm::sys::ExecuteAndWait(command[0], command, std::nullopt, {}, 0, 0,
                                nullptr, nullptr, &usage) != 0)
    return std::nullopt;
  return 1024.0 * usage->PeakMemory;
}

static benchmark::Counter countBytes(double bytes) {
  return {bytes, benchmark::Counter::kDefaults, benchmark::Counter::kIs1024};
}

static void timeCompiling(benchmark::State &state, const Job &job) {
  for ([[maybe_unused]] auto iteration : state) {
    std::optional<double> peak = compile(job, job.stem + ".o");
    if (!peak)
      return fail(state, "tosa-compile failed");
    state.counters["peak_bytes"] = countBytes(*peak);
  }
}

/// `model_run` takes one pointer for each tensor, so each count has a caller.
template <size_t... I>
static int callWith(void *function, void *const *pointers,
                    std::index_sequence<I...>) {
  using Function = int (*)(decltype(void(I), static_cast<void *>(nullptr))...);
  return reinterpret_cast<Function>(function)(pointers[I]...);
}

template <size_t... N>
static constexpr auto makeCallers(std::index_sequence<N...>) {
  return std::array{+[](void *function, void *const *pointers) {
    return callWith(function, pointers, std::make_index_sequence<N + 1>());
  }...};
}

/// By the number of tensors.
static constexpr auto callers = makeCallers(std::make_index_sequence<17>());

static void timeRunning(benchmark::State &state, Job &job) {
  const Case &model = *job.model;
  std::string file = job.stem + ".so";
  if (!job.library.isValid() && compile(job, file))
    job.library = llvm::sys::DynamicLibrary::getLibrary(file.c_str());
  if (!job.library.isValid())
    return fail(state, "the shared library could not be built or loaded");
  size_t tensors = model.inputs.size() + model.expected.size();
  if (tensors >= callers.size())
    return fail(state, "the model has more than 16 inputs and outputs");

  std::vector<std::unique_ptr<llvm::WritableMemoryBuffer>> buffers;
  std::vector<void *> pointers;
  auto allocate = [&](size_t bytes) {
    buffers.push_back(llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
        bytes, "", llvm::Align(64)));
    pointers.push_back(buffers.back()->getBufferStart());
    return buffers.back()->getBufferStart();
  };
  size_t arenaBytes = reinterpret_cast<size_t (*)()>(
      job.library.getAddressOfSymbol("model_arena_bytes"))();
  reinterpret_cast<void (*)(void *)>(
      job.library.getAddressOfSymbol("model_init"))(allocate(arenaBytes));
  for (const NpyArray &input : model.inputs)
    llvm::copy(input.data, allocate(input.data.size()));
  for (const NpyArray &output : model.expected)
    allocate(output.data.size());

  void *run = job.library.getAddressOfSymbol("model_run");
  auto call = callers[tensors];
  if (call(run, pointers.data()) != 0)
    return fail(state, "model_run failed");
  for (auto [index, buffer] :
       llvm::enumerate(llvm::drop_begin(buffers, 1 + model.inputs.size())))
    if (!model.accepts(index,
                       {buffer->getBufferStart(), buffer->getBufferSize()}))
      return fail(state, "a result is wrong");

  for ([[maybe_unused]] auto iteration : state)
    call(run, pointers.data());
  state.counters["arena_bytes"] = countBytes(arenaBytes);
}

static void registerJob(const std::shared_ptr<Job> &job,
                        const Profile &profile) {
  std::string name = job->model->name + "/" + profile.name;
  benchmark::RegisterBenchmark(
      ("compile/" + name).c_str(),
      [job](benchmark::State &state) { timeCompiling(state, *job); })
      ->Unit(benchmark::kMillisecond)
      ->UseRealTime();
  if (!canRunHere(profile.codegen))
    return;
  benchmark::RegisterBenchmark(
      ("run/" + name).c_str(),
      [job](benchmark::State &state) { timeRunning(state, *job); })
      ->Unit(benchmark::kMicrosecond)
      ->UseRealTime();
}

static llvm::Error registerAll(const Arguments &arguments,
                               llvm::StringRef compiler,
                               llvm::StringRef scratch) {
  unsigned count = 0;
  for (const std::string &folder : arguments.folders) {
    llvm::Expected<std::vector<Case>> cases = readCases(folder);
    if (!cases)
      return cases.takeError();
    for (Case &read : *cases) {
      auto model = std::make_shared<const Case>(std::move(read));
      for (const std::string &target : arguments.targets) {
        llvm::Expected<Profile> profile = loadProfile(target);
        if (!profile)
          return profile.takeError();
        auto job = std::make_shared<Job>();
        job->model = model;
        job->stem = (scratch + "/" + llvm::Twine(count++)).str();
        job->command = {compiler.str(), model->model, "--target=" + target};
        llvm::append_range(job->command, arguments.flags);
        for (const NpyArray &input : model->inputs) {
          std::string shape =
              llvm::join(llvm::map_range(input.shape, llvm::itostr), "x");
          job->command.push_back("--input-shape=" +
                                 (shape.empty() ? "scalar" : shape));
        }
        registerJob(job, *profile);
      }
    }
  }
  return llvm::Error::success();
}

static void printHelp() {
  llvm::outs()
      << "usage: tosa-compile-bench [--target=NAME]... [--flag=FLAG]... "
         "FOLDER...\n\n"
         "Times compiling each model to an object file, and running it where\n"
         "this CPU can. The default target is host. Each --flag goes to\n"
         "tosa-compile. Google Benchmark's flags work too:\n\n";
  llvm::outs().flush();
  benchmark::PrintDefaultHelp();
}

int main(int argc, char **argv) {
  benchmark::Initialize(&argc, argv, printHelp);
  Arguments arguments;
  for (llvm::StringRef argument : llvm::ArrayRef(argv + 1, argv + argc)) {
    if (argument.consume_front("--target="))
      arguments.targets.push_back(argument.str());
    else if (argument.consume_front("--flag="))
      arguments.flags.push_back(argument.str());
    else
      arguments.folders.push_back(argument.str());
  }
  if (arguments.folders.empty()) {
    printHelp();
    return 1;
  }
  if (arguments.targets.empty())
    arguments.targets.push_back("host");

  llvm::SmallString<128> scratch,
      compiler(llvm::sys::path::parent_path(
          llvm::sys::fs::getMainExecutable(argv[0], &anyFailed)));
  llvm::sys::path::append(compiler, "tosa-compile");
  llvm::Error error = llvm::errorCodeToError(
      llvm::sys::fs::createUniqueDirectory("tosa-compile-bench", scratch));
  llvm::scope_exit cleanUp(
      [&] { (void)llvm::sys::fs::remove_directories(scratch); });
  if (error || (error = registerAll(arguments, compiler, scratch))) {
    llvm::logAllUnhandledErrors(std::move(error), llvm::errs(), "error: ");
    return 1;
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return anyFailed ? 1 : 0;
}
