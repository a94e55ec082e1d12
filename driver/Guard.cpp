#include "driver/Guard.h"

#include "driver/Console.h"

#include "llvm/Support/Compiler.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <new>
#include <pthread.h>
#include <unistd.h>

using namespace mlir;
using namespace tosac;

/// Allocates nothing, so a signal handler may call it. Outputs are written only
/// at the very end, so there is nothing to clean up.
[[noreturn]] static void exitWithMessage(const char *kind, const char *cause,
                                         const char *remedy) {
  const char *activity = getActivity();
  for (const char *part :
       {"tosa-compile: ", kind, ": ", cause, *activity ? " while " : "",
        activity, "; ", remedy, "\n"})
    if (write(STDERR_FILENO, part, std::strlen(part)) < 0)
      break;
  _exit(static_cast<int>(ExitStatus::Refused));
}

[[noreturn]] static void exitOnFault(const char *cause) {
  exitWithMessage("internal error", cause,
                  "check that the input is not damaged, then report this with "
                  "the output of a run with TOSA_COMPILE_BACKTRACE=1");
}

[[noreturn]] static void exitOutOfMemory() {
  exitWithMessage("error", "out of memory",
                  "free some memory, or compile smaller shapes");
}

static void installFaultHandlers() {
  // A handler for a full stack needs a stack of its own.
  static char handlerStack[1 << 16];
  stack_t stack = {.ss_sp = handlerStack, .ss_size = sizeof(handlerStack)};
  sigaltstack(&stack, nullptr);

  struct sigaction action = {};
  action.sa_handler = [](int signal) { exitOnFault(strsignal(signal)); };
  action.sa_flags = SA_ONSTACK;
  for (int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
    sigaction(signal, &action, nullptr);
  llvm::install_fatal_error_handler(
      [](void *, const char *reason, bool) { exitOnFault(reason); });
}

namespace {

struct GuardedWork {
  function_ref<ExitStatus()> work;
  ExitStatus status;

  static void *run(void *argument) {
    // A sanitizer's report says more than ours.
    if (std::getenv("TOSA_COMPILE_BACKTRACE"))
      llvm::sys::PrintStackTraceOnErrorSignal("");
    else if (!LLVM_ADDRESS_SANITIZER_BUILD)
      installFaultHandlers();
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    std::set_new_handler(exitOutOfMemory);
    llvm::install_bad_alloc_error_handler(
        [](void *, const char *, bool) { exitOutOfMemory(); });

    auto *self = static_cast<GuardedWork *>(argument);
    self->status = self->work();
    return nullptr;
  }
};

} // namespace

ExitStatus tosac::runGuarded(function_ref<ExitStatus()> work) {
  // MLIR and LLVM recurse along chains of values. Only touched pages count.
  constexpr size_t stackBytes = size_t{512} << 20;
#ifdef M_ARENA_MAX
  // glibc would give the thread a heap that grows by a system call a page.
  mallopt(M_ARENA_MAX, 1);
#endif
  GuardedWork guarded = {work, ExitStatus::Refused};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, GuardedWork::run, &guarded) == 0)
    pthread_join(thread, nullptr);
  else
    GuardedWork::run(&guarded);
  pthread_attr_destroy(&attributes);
  return guarded.status;
}
