// A sweep's cycles against one of its axes, as inline SVG.

#ifndef TOSAC_LIB_REPORT_PLOTS_H
#define TOSAC_LIB_REPORT_PLOTS_H

#include "lib/Report/Sweep.h"

namespace tosac::reporting {

/// A legend, and one plot for each model. A line is a target with one value of
/// each other axis.
void drawPlots(const Sweep &sweep, size_t axis, llvm::raw_ostream &os);

} // namespace tosac::reporting

#endif // TOSAC_LIB_REPORT_PLOTS_H
