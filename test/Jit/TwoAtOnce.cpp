// tosac-two-at-once MODEL INPUT.npy EXPECTED.npy TARGET...
//
// Compiles the model for every target at once, a thread each. A thread writes
// TARGET.o, then loads this machine's code and calls it from two more threads.

#include "lib/Dialect/Interface.h"
#include "lib/Formats/ReadModel.h"
#include "lib/Jit/CompiledModel.h"
#include "lib/Output/Emit.h"
#include "lib/Support/Npy.h"
#include "pipelines/Compile.h"
#include "pipelines/Registration.h"

#include "llvm/Support/MemAlloc.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstdio>
#include <cstdlib>
#include <latch>
#include <thread>

using namespace mlir;
using namespace tosac;

static const llvm::ExitOnError check("error: ");

static void require(bool holds, const char *fault) {
  if (holds)
    return;
  // The other threads still use what `exit` would destroy.
  std::puts(fault);
  std::fflush(stdout);
  std::_Exit(1);
}

static OwningOpRef<ModuleOp> compile(MLIRContext &context, StringRef path,
                                     const Profile &profile,
                                     const NpyArray &input) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      check(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path))), {});
  OwningOpRef<ModuleOp> module = readModel(sources, context);
  require(module && succeeded(compileModule(*module, profile,
                                            check(loadConfig(profile.pipeline)),
                                            {.inputShapes = {input.shape}})),
          "the model does not compile");
  return module;
}

static void callOften(const CompiledModel &model, NpyArray input,
                      const NpyArray &expected) {
  size_t arenaBytes = model.getInterface().arenaBytes;
  void *arena = llvm::allocate_buffer(arenaBytes, bufferAlignment);
  model.initialize(arena);
  for (int call = 0; call < 200; ++call) {
    std::string output(expected.data.size(), '\0');
    require(model.run({arena, input.data.data(), output.data()}) == 0 &&
                output == expected.data,
            "a call gives the wrong result");
  }
  llvm::deallocate_buffer(arena, arenaBytes, bufferAlignment);
}

int main(int argc, char **argv) {
  registerPasses();
  NpyArray input = check(readNpy(argv[2])), expected = check(readNpy(argv[3]));
  ArrayRef<char *> targets = ArrayRef(argv, argc).drop_front(4);
  std::latch start(targets.size());
  auto work = [&](std::string target) {
    DialectRegistry registry;
    registerDialects(registry);
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    start.arrive_and_wait();
    Profile profile = check(loadProfile(target));
    std::error_code error;
    llvm::raw_fd_ostream object(target + ".o", error);
    require(succeeded(
                emitObject(*compile(context, argv[1], profile, input), object)),
            "there is no object");

    // The module is gone before the first call.
    FailureOr<CompiledModel> model = CompiledModel::load(
        *compile(context, argv[1], check(makeRunnable(profile)), input));
    require(succeeded(model), "the model does not load");
    std::jthread other([&] { callOften(*model, input, expected); });
    callOften(*model, input, expected);
  };
  std::vector<std::jthread> threads;
  for (const char *target : targets)
    threads.emplace_back(work, target);
  return 0;
}
