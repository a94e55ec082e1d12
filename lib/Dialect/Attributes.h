// The attributes by which one stage tells the next what it knows. The dialect
// verifies each: its type, and what it may be attached to.

#ifndef TOSAC_LIB_DIALECT_ATTRIBUTES_H
#define TOSAC_LIB_DIALECT_ATTRIBUTES_H

#include "mlir/IR/Operation.h"

namespace tosac {

/// A discardable attribute whose value is an `AttrT`.
template <typename AttrT>
struct Mark {
  llvm::StringLiteral name;

  /// Null if `op` does not carry it.
  AttrT get(mlir::Operation *op) const {
    return op->getAttrOfType<AttrT>(name);
  }
  AttrT get(mlir::DictionaryAttr attributes) const {
    return attributes ? attributes.getAs<AttrT>(name) : AttrT();
  }
  void set(mlir::Operation *op, AttrT value) const { op->setAttr(name, value); }
  void set(mlir::Operation *op) const
    requires std::is_same_v<AttrT, mlir::UnitAttr>
  {
    set(op, mlir::UnitAttr::get(op->getContext()));
  }
  void remove(mlir::Operation *op) const { op->removeAttr(name); }
};

// Marks have builtin types, so that other tools parse the IR that holds them.
// Dialect.td has the records, which stay on the module and never leave us.
namespace marks {

/// On an argument or result: the model's name for that input or output.
inline constexpr Mark<mlir::StringAttr> portName{"tosac.name"};
/// On an argument or result: the element type that the model declared, such as
/// `ui8` or `!quant.uniform<...>`.
inline constexpr Mark<mlir::TypeAttr> portType{"tosac.type"};

/// On the ops made by a step, or a rewrite that has an inverse: its name.
inline constexpr Mark<mlir::StringAttr> madeBy{"tosac.made_by"};

/// On a region's private function: the name of its unit. The function has one
/// caller, and holds its own constants.
inline constexpr Mark<mlir::StringAttr> unit{"tosac.unit"};
/// On an op that a unit takes but that stays on the CPU: the reason.
inline constexpr Mark<mlir::StringAttr> keptOnCpu{"tosac.kept_on_cpu"};

/// On a lowered convolution: it had TOSA's `local_bound`.
inline constexpr Mark<mlir::UnitAttr> localBound{"tosac.local_bound"};

/// On a generated kernel, which is tuned already: LLVM must not reshape it.
/// This mark and the next stay on a function from MLIR to LLVM IR.
inline constexpr Mark<mlir::UnitAttr> kernel{"tosac.kernel"};
/// On a function of plain loops that LLVM may vectorise.
inline constexpr Mark<mlir::UnitAttr> vectorize{"tosac.vectorize"};

} // namespace marks
} // namespace tosac

#endif // TOSAC_LIB_DIALECT_ATTRIBUTES_H
