// The files that a compilation makes. A failure has been printed.

#ifndef TOSAC_DRIVER_OUTPUTS_H
#define TOSAC_DRIVER_OUTPUTS_H

#include "driver/Compilation.h"
#include "driver/OutputFiles.h"

namespace tosac {

/// Compiles as far as --emit or --compile-to needs, and adds the result.
mlir::LogicalResult addCompiledOutput(Compilation &compilation,
                                      OutputFiles &files);

/// Compiles further if --report needs that, and adds the report.
mlir::LogicalResult addReport(Compilation &compilation, OutputFiles &files);

} // namespace tosac

#endif // TOSAC_DRIVER_OUTPUTS_H
