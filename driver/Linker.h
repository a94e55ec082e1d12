#ifndef TOSAC_DRIVER_LINKER_H
#define TOSAC_DRIVER_LINKER_H

#include "lib/Output/SharedLibrary.h"

namespace tosac {

/// Links for Linux on any CPU, in this process.
///
/// This is no part of lib/, since lld resets each of the process's flags.
llvm::Error linkWithLld(const LinkJob &job);

} // namespace tosac

#endif // TOSAC_DRIVER_LINKER_H
