#ifndef TOSAC_DRIVER_EXECUTE_H
#define TOSAC_DRIVER_EXECUTE_H

#include "driver/Compilation.h"
#include "driver/OutputFiles.h"

namespace tosac {

/// Does what --run asks: compiles for the shapes of the inputs, runs, compares
/// the results and adds them to `files`. Any problem has been printed.
ExitStatus compileAndRun(Compilation &compilation, OutputFiles &files);

} // namespace tosac

#endif // TOSAC_DRIVER_EXECUTE_H
