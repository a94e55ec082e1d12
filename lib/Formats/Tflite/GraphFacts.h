// What translating an operator needs to know of the operators around it.

#ifndef TOSAC_LIB_FORMATS_TFLITE_GRAPHFACTS_H
#define TOSAC_LIB_FORMATS_TFLITE_GRAPHFACTS_H

#include "lib/Formats/Tflite/File.h"

#include "llvm/ADT/BitVector.h"

namespace tosac::tflite {

/// Whether a graph that `op` calls, at any depth, may write a variable.
bool callsGraphThatWrites(File &file, const fb::Operator &op);

/// For each operator of `graph`, which must have a list of them: whether its
/// result is rounded or compared, at once or after moves and plain arithmetic.
llvm::BitVector findOperatorsRoundedLater(File &file, const fb::Graph &graph);

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_GRAPHFACTS_H
