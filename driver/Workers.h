// Compilations side by side. Each is a forked process and not a thread: it
// starts with the imported model for free, gives back the weights that its
// rewrites made, which a context never does, and needs no pass to be reentrant.

#ifndef TOSAC_DRIVER_WORKERS_H
#define TOSAC_DRIVER_WORKERS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/LogicalResult.h"

#include <functional>
#include <list>
#include <string>

namespace tosac {

class Workers {
public:
  /// 0 is one for each core that this process may use.
  explicit Workers(unsigned limit = 0);
  Workers(const Workers &) = delete;
  ~Workers() { finish(); }

  /// Waits for a free core, and calls `work` in a copy of this process, so it
  /// changes nothing here. A later call here gives its result to `receive`: cut
  /// short or empty if it crashed. A failure has been printed.
  llvm::LogicalResult start(llvm::function_ref<std::string()> work,
                            std::function<void(llvm::StringRef)> receive);

  /// Waits for all results.
  void finish();

private:
  struct Worker {
    int process, pipe;
    std::function<void(llvm::StringRef)> receive;
    std::string result;
  };

  void waitForOutput();

  unsigned limit;
  std::list<Worker> running;
};

} // namespace tosac

#endif // TOSAC_DRIVER_WORKERS_H
