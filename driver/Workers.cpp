#include "driver/Workers.h"

#include "driver/Console.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/Threading.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using namespace tosac;
using llvm::sys::RetryAfterSignal;

Workers::Workers(unsigned limit)
    : limit(llvm::hardware_concurrency(limit).compute_thread_count()) {}

LogicalResult Workers::start(function_ref<std::string()> work,
                             std::function<void(StringRef)> receive) {
  while (running.size() >= limit)
    waitForOutput();
  // The copy would print what is still in the buffer again.
  llvm::outs().flush();
  int ends[2];
  int process = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (process < 0)
    return refuse("cannot start a process to compile in: " +
                  llvm::sys::StrError() + "; free some memory or processes");
  if (process == 0) {
    // With no reader left, a worker that outlives the command cannot hang.
    close(ends[0]);
    disableProgress();
    llvm::raw_fd_ostream result(ends[1], /*shouldClose=*/false,
                                /*unbuffered=*/true);
    result << work();
    llvm::outs().flush();
    _exit(0);
  }
  close(ends[1]);
  running.push_back({process, ends[0], std::move(receive)});
  return success();
}

void Workers::finish() {
  while (!running.empty())
    waitForOutput();
}

void Workers::waitForOutput() {
  std::vector<pollfd> pipes;
  for (const Worker &worker : running)
    pipes.push_back({.fd = worker.pipe, .events = POLLIN});
  RetryAfterSignal(-1, poll, pipes.data(), pipes.size(), -1);

  auto next = running.begin();
  for (const pollfd &pipe : pipes) {
    auto worker = next++;
    if (!pipe.revents)
      continue;
    char block[1 << 16];
    ssize_t size = RetryAfterSignal(-1, read, pipe.fd, &block, sizeof(block));
    if (size > 0) {
      worker->result.append(block, size);
      continue;
    }
    close(pipe.fd);
    RetryAfterSignal(-1, waitpid, worker->process, nullptr, 0);
    worker->receive(worker->result);
    running.erase(worker);
  }
}
