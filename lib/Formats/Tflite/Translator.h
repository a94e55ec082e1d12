// Turns the graphs of a file into TOSA, an operator at a time.

#ifndef TOSAC_LIB_FORMATS_TFLITE_TRANSLATOR_H
#define TOSAC_LIB_FORMATS_TFLITE_TRANSLATOR_H

#include "lib/Formats/Tflite/Layer.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"

namespace tosac::tflite {

using Tensors = llvm::SmallVector<Tensor, 0>;

/// An operator that was refused stands as a `tosa.custom` of one of these
/// domains, with the reason as its attributes. It may yet be cut away, or be
/// translated once the inputs' shapes are known.
inline constexpr llvm::StringLiteral lackingDomain = "tflite.lacking";
inline constexpr llvm::StringLiteral refusedDomain = "tflite.refused";

/// On a stand-in whose operator may write variables: their names, or none if it
/// may be any.
inline constexpr llvm::StringLiteral writesAttrName = "tfl.writes";

/// On the op that gives a tensor of the file: its declared element type.
inline constexpr llvm::StringLiteral tensorTypeAttrName = "tfl.type";

class Translator {
public:
  Translator(File &file, mlir::ModuleOp module)
      : file(file), b(module.getLoc(), file.budget), module(module) {}

  /// Builds the graph where `b` stands, and gives its outputs.
  Tensors call(int64_t graph, llvm::ArrayRef<Tensor> arguments);

  /// Declares the variable on first use, filled with `initial`.
  mlir::tosa::VariableOp getVariable(llvm::StringRef key,
                                     llvm::ArrayRef<int64_t> shape,
                                     mlir::Type elementType, int64_t initial);
  mlir::tosa::VariableOp findVariable(llvm::StringRef key) const {
    return variables.lookup(key);
  }

  /// The op before where `b` stands, for `rollBack`.
  mlir::Operation *getCheckpoint();
  /// Erases all that was built after the checkpoint.
  void rollBack(mlir::Operation *checkpoint);

  File &file;
  Builder b;
  /// How many operators have been refused so far.
  size_t refusals = 0;
  /// Within CALL_ONCE, where an assignment gives a variable's first value.
  bool isInitializing = false;

private:
  using Scope = llvm::DenseMap<int64_t, Tensor>;

  mlir::Location getLoc(const fb::Tensor &tensor);
  Tensor lookUp(const fb::Graph &graph, int64_t index, const Scope &scope);
  void translate(const fb::Graph &graph, const fb::Operator &op, Scope &scope,
                 bool isRoundedLater);
  std::string getVariableName(llvm::StringRef key);
  void recordWrites(const Layer &layer, mlir::Operation *standIn);
  void standIn(Layer &layer, const Refusal &refusal);
  void nameOutputs(Layer &layer, mlir::Operation *checkpoint);

  mlir::ModuleOp module;
  llvm::StringMap<mlir::tosa::VariableOp> variables;
  /// Also of variables that only a stand-in has used so far.
  llvm::StringMap<size_t> variableNumbers;
  unsigned depth = 0;
};

/// A tensor as callers and custom operators hold it, and back: uint8 without
/// its offset, and the parts of a complex number along a last axis.
mlir::Value toOutside(Builder &b, const Tensor &tensor);
Tensor fromOutside(Builder &b, mlir::Value value, Tensor declared);
Extents getOutsideShape(Extents shape, const Tensor &declared);

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_TRANSLATOR_H
