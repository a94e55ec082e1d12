#ifndef TOSAC_LIB_FORMATS_WRITEFLATBUFFER_H
#define TOSAC_LIB_FORMATS_WRITEFLATBUFFER_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Support/LLVM.h"

#include <string>

namespace tosac {

/// The bytes of a TOSA 1.0 file whose `main` is `function`, an imported
/// function that calls no other. Variables come from its module. Anything that
/// TOSA 1.0 cannot express is an error at its location.
mlir::FailureOr<std::string> writeFlatbuffer(mlir::func::FuncOp function);

} // namespace tosac

#endif // TOSAC_LIB_FORMATS_WRITEFLATBUFFER_H
