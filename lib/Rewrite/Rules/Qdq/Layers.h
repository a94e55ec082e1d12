// The integer forms of the ops that sum products or windows. Each builds the
// quantised result in the draft, or declines and gives null.

#ifndef TOSAC_LIB_REWRITE_RULES_QDQ_LAYERS_H
#define TOSAC_LIB_REWRITE_RULES_QDQ_LAYERS_H

#include "lib/Rewrite/Rules/Qdq/Quantiser.h"

namespace tosac::qdq {

bool isLayer(mlir::Operation *op);

mlir::Value raiseLayer(Draft &draft, mlir::Operation *op,
                       const Quantiser &quantiser);

} // namespace tosac::qdq

#endif // TOSAC_LIB_REWRITE_RULES_QDQ_LAYERS_H
