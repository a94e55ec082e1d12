// A report's "What to build next": the model, compiled again for changed chips.

#ifndef TOSAC_DRIVER_TRIALS_H
#define TOSAC_DRIVER_TRIALS_H

#include "driver/Compilation.h"

namespace tosac {

/// How many changes the report of this compilation may try.
unsigned getTrialLimit(const Compilation &compilation);

/// Tries changes to the profile on `imported`, which stays as it is, and adds
/// the results to the report. The compilation must have just ended the place
/// stage. A failure has been printed.
mlir::LogicalResult runTrials(Compilation &compilation,
                              mlir::ModuleOp imported);

} // namespace tosac

#endif // TOSAC_DRIVER_TRIALS_H
