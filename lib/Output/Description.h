// A model's inputs and outputs as JSON. docs/deploying.md lists the keys.

#ifndef TOSAC_LIB_OUTPUT_DESCRIPTION_H
#define TOSAC_LIB_OUTPUT_DESCRIPTION_H

#include "lib/Dialect/Interface.h"
#include "lib/Dialect/Signature.h"

#include "llvm/Support/JSON.h"

#include <optional>

namespace tosac {

/// An element `q` stands for `scale * (q - zeroPoint)`.
struct Quantisation {
  /// One each, or one for each index along `axis`.
  std::vector<double> scales;
  std::vector<int64_t> zeroPoints;
  std::optional<int64_t> axis;
};

/// Nothing unless `element`, which may be null, is a uniform quantised type.
std::optional<Quantisation> getPortQuantisation(mlir::Type element);

llvm::json::Array describePorts(llvm::ArrayRef<TensorPort> ports);

/// The version, the inputs and the outputs. An open size is null.
llvm::json::Object describeSignature(const Signature &signature);

/// The same, and all else that a caller needs.
llvm::json::Object describeInterface(const ModelInterface &interface,
                                     mlir::ModuleOp module);

} // namespace tosac

#endif // TOSAC_LIB_OUTPUT_DESCRIPTION_H
