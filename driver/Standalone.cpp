// What Debian's archives of LLVM need from elsewhere, for the wheel's command.

#include <cstdint>
#include <cstdlib>
#include <unistd.h>

/// The one function that is newer than glibc 2.34. With our own, the command
/// also runs on Ubuntu 22.04 and RHEL 9.
extern "C" uint32_t arc4random() noexcept {
  uint32_t value;
  if (getentropy(&value, sizeof(value)) != 0)
    std::abort();
  return value;
}

/// Polly has no archive. Only lld's link-time optimiser asks for it, and we
/// give lld no bitcode.
void getPollyPluginInfo() { std::abort(); }
