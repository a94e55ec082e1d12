// How a .tosa file spells types, data and attributes, in both directions.
// Private to this library.

#ifndef TOSAC_LIB_FORMATS_FLATBUFFERENCODING_H
#define TOSAC_LIB_FORMATS_FLATBUFFERENCODING_H

#include "lib/Formats/Readers.h"
#include "lib/Formats/tosa_generated.h"
#include "lib/Support/Constants.h"

#include "mlir/IR/OperationSupport.h"

namespace tosac {

/// Null for a type that we do not support, and for SHAPE.
mlir::Type decodeType(fb::DType type, mlir::MLIRContext &context);
/// UNKNOWN for a type that the schema lacks.
fb::DType encodeType(mlir::Type elementType);

/// Nothing if `bytes` are too few. Writers may pad them.
std::optional<Constant> decodeData(mlir::ShapedType type,
                                   llvm::ArrayRef<uint8_t> bytes);
std::vector<uint8_t> encodeData(const Constant &constant);

/// The op's name in the dialect, such as "tosa.conv2d".
std::string decodeOpName(fb::Op op);
/// UNKNOWN for an op that the schema lacks.
fb::Op encodeOpName(mlir::OperationName name);

/// Adds the fields of the operator's attribute table under their own names,
/// which are also the dialect's. `inputType` is the element type of a clamp's
/// bounds. On failure, returns what is wrong, in words that follow the op.
std::optional<std::string> decodeAttributes(const fb::TosaOperator &op,
                                            mlir::Type inputType,
                                            mlir::MLIRContext &context,
                                            mlir::NamedAttrList &attributes);
/// The attribute table of `op`, from those of `attributes` that it has.
flatbuffers::Offset<void>
encodeAttributes(flatbuffers::FlatBufferBuilder &builder, fb::Op op,
                 const mlir::NamedAttrList &attributes);

/// Checks the version and every offset of a .tosa file, and returns its root.
/// On failure, reports why and returns null.
const fb::TosaGraph *verifyFlatbuffer(const ModelFile &file);

} // namespace tosac

#endif // TOSAC_LIB_FORMATS_FLATBUFFERENCODING_H
