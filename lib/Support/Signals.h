#ifndef TOSAC_LIB_SUPPORT_SIGNALS_H
#define TOSAC_LIB_SUPPORT_SIGNALS_H

#include "llvm/ADT/STLExtras.h"

#include <atomic>
#include <csignal>

namespace tosac {

/// Defers the signals that ask a program to stop, while it lives. A signal mask
/// would not do: any other thread could still take the signal.
class HeldInterrupts {
public:
  HeldInterrupts() {
    struct sigaction action = {};
    action.sa_handler = [](int signal) { pending = signal; };
    action.sa_flags = SA_RESTART;
    for (auto [signal, saved] : llvm::zip(signals, before))
      sigaction(signal, &action, &saved);
  }

  ~HeldInterrupts() {
    for (auto [signal, saved] : llvm::zip(signals, before))
      sigaction(signal, &saved, nullptr);
    if (int signal = pending.exchange(0))
      raise(signal);
  }

private:
  static constexpr int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  static inline std::atomic<int> pending = 0;
  struct sigaction before[std::size(signals)];
};

} // namespace tosac

#endif // TOSAC_LIB_SUPPORT_SIGNALS_H
