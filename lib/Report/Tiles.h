// The part of a report about scratchpads, in each format.

#ifndef TOSAC_LIB_REPORT_TILES_H
#define TOSAC_LIB_REPORT_TILES_H

#include "lib/Report/Sections.h"

namespace llvm::json {
class OStream;
} // namespace llvm::json

namespace tosac::reporting {

/// One row for each layer that is tiled.
Section listTiles(const Report &report);

/// The members of that layer's JSON object.
void printTiledLayer(const TiledLayer &layer, llvm::json::OStream &json);

/// The engine and the transfers against the estimated cycles, as inline SVG.
void drawTimeline(const Report &report, llvm::raw_ostream &os);

} // namespace tosac::reporting

#endif // TOSAC_LIB_REPORT_TILES_H
