#ifndef TOSAC_DRIVER_ENTRYPOINTS_H
#define TOSAC_DRIVER_ENTRYPOINTS_H

#include "driver/Request.h"

namespace tosac {

/// Compiles each --export, and adds the output that has them all. A failure has
/// been printed.
mlir::LogicalResult compileEntryPoints(const Request &request,
                                       OutputFiles &files);

} // namespace tosac

#endif // TOSAC_DRIVER_ENTRYPOINTS_H
