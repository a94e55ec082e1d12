#ifndef TOSAC_DRIVER_LINKER_H
#define TOSAC_DRIVER_LINKER_H

#include "lib/Output/SharedLibrary.h"

namespace tosac {

/// Links for Linux on any CPU with lld, in this process. Any other system goes
/// to a C compiler, as does every job if $TOSAC_CC names one.
///
/// This is no part of lib/, since lld resets each of the process's flags.
llvm::Error linkLibrary(const LinkJob &job);

} // namespace tosac

#endif // TOSAC_DRIVER_LINKER_H
