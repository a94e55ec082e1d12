#ifndef TOSAC_DRIVER_GUARD_H
#define TOSAC_DRIVER_GUARD_H

#include "driver/Request.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace tosac {

/// Runs `work` on a large stack. A closed pipe or a file size limit becomes an
/// error of the write that met it. A crash, a fatal error in LLVM or a lack of
/// memory ends the program with a message and the status `Refused`, unless
/// $TOSA_COMPILE_BACKTRACE is set, which keeps the signal for a debugger.
ExitStatus runGuarded(llvm::function_ref<ExitStatus()> work);

} // namespace tosac

#endif // TOSAC_DRIVER_GUARD_H
