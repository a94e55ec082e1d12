#include "lib/Kernels/Emit/ExprEmitter.h"

#include "lib/Kernels/Emit/FloatMath.h"
#include "lib/Kernels/Isa/ByteTable.h"
#include "lib/Kernels/Isa/Bytes.h"
#include "lib/Kernels/Isa/HighProduct.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tosac::kernel {

static bool isVector(Value value) { return isa<VectorType>(value.getType()); }

Value ExprEmitter::emit(const Expr *node) {
  if (Value value = values.lookup(node))
    return value;
  Value value = k.convert(compute(*node), node->type);
  return values[node] = value;
}

Value ExprEmitter::emitInLanes(const Expr *node, Type element) {
  Value value;
  if (element.isF32() && node->kind == Kind::Clamp &&
      node->operands[0]->kind == Kind::FloatScale) {
    // Clamped while it is still a float, it needs no conversion.
    const Expr &scale = *node->operands[0];
    if (node->range.contains(INT8_MIN, INT8_MAX) && scale.range.fits(15) &&
        lanes.count == 2 * k.machine.lanes() && packsBytes(k.machine)) {
      value = limitLowWords(k, emitScaledBits(scale), kScaledZeroBits >> 16);
    } else {
      auto inBits = [](Range range) {
        return Range{range.min + kScaledZeroBits, range.max + kScaledZeroBits};
      };
      value = limit(emitScaledBits(scale), inBits(scale.range),
                    inBits(node->range));
    }
    value = k.bitcast(value, element);
    value = k.subtract(k.real(value.getType(), kScaledZero), value);
  } else {
    value = k.convert(emit(node), element);
  }
  return vectorLoop == kNoLoop ? value : k.broadcast(value, lanes.count);
}

Values ExprEmitter::emitAlike(ArrayRef<const Expr *> nodes, TypeRange types) {
  Values emitted;
  for (auto [node, type] : llvm::zip_equal(nodes, types))
    emitted.push_back(node->kind == Kind::Constant && node->isInteger()
                          ? k.integer(type, node->value)
                          : k.convert(emit(node), type));
  if (llvm::any_of(emitted, isVector))
    for (Value &value : emitted)
      value = k.broadcast(value, lanes.count);
  return emitted;
}

Value ExprEmitter::compute(const Expr &node) {
  switch (node.kind) {
  case Kind::Constant:
    if (auto real = dyn_cast<FloatType>(node.type))
      return k.make<arith::ConstantFloatOp>(
          real, APFloat(real.getFloatSemantics(),
                        APInt(64, node.value).trunc(real.getWidth())));
    return k.integer(node.type, node.value);
  case Kind::Index:
    return emitIndex(node);
  case Kind::Load:
    return emitLoad(node);
  case Kind::Clamp:
    return limit(emit(node.operands[0]), node.operands[0]->range, node.range);
  case Kind::Wrap:
    return k.convert(emit(node.operands[0]), k.getIntegerType(node.value));
  case Kind::FloatScale: {
    Value bits = emitScaledBits(node);
    return k.subtract(bits, k.integer(bits.getType(), kScaledZeroBits));
  }
  case Kind::Compare: {
    Type type = k.getIntegerType(
        node.operands[0]->range.join(node.operands[1]->range).fits(32) ? 32
                                                                       : 64);
    Values x = emitAlike(node.operands, {type, type});
    return k.make<arith::CmpIOp>(arith::CmpIPredicate(node.value), x[0], x[1]);
  }
  case Kind::Select: {
    Values x = emitAlike(node.operands, {k.getI1Type(), node.type, node.type});
    return k.make<arith::SelectOp>(x[0], x[1], x[2]);
  }
  case Kind::Opaque:
    return emitOpaque(node);
  default:
    return emitBinary(node);
  }
}

Value ExprEmitter::emitIndex(const Expr &node) {
  Value first = k.convert(k.value(evaluate(node.form, indices)), node.type);
  int64_t stride = laneStride(node.form);
  if (stride == 0)
    return first;
  SmallVector<Attribute> steps;
  for (int64_t lane = 0; lane < lanes.count; ++lane)
    steps.push_back(
        k.getIntegerAttr(node.type, lane < lanes.valid ? lane * stride : 0));
  Value offsets = k.make<arith::ConstantOp>(
      DenseElementsAttr::get(k.vectorOf(lanes.count, node.type), steps));
  return k.add(k.broadcast(first, lanes.count), offsets);
}

/// Null unless `node` picks a known byte by a key of at most 256 values, which
/// their low bytes then tell apart.
Value ExprEmitter::emitByteLookup(const Expr &node) {
  if (node.operands.empty() || node.buffer->tensor || !node.form.isConstant() ||
      !node.range.fits(8) || !shufflesBytes(k.machine, lanes.count))
    return nullptr;
  const Expr *key = node.operands[0];
  auto differsByLane = [&](const Expr *part) {
    Value bound = values.lookup(part);
    return bound ? isVector(bound) : part->strideAlong(vectorLoop) != 0;
  };
  if (!key->range.fits(16) || key->range.count() > 256 ||
      llvm::none_of(postOrder(key), differsByLane))
    return nullptr;
  ArrayRef<int64_t> entries = node.buffer->values;
  ByteTable table{};
  for (int64_t value = key->range.min; value <= key->range.max; ++value)
    // A key that is out of bounds has failed a check.
    if (size_t at = node.form.offset + value; at < entries.size())
      table[uint8_t(value)] = int8_t(entries[at]);
  return lookUpBytes(k, table, narrow(key, k.getI8Type()));
}

Value ExprEmitter::emitLoad(const Expr &node) {
  if (Value found = emitByteLookup(node))
    return found;
  Pointer first = k.buffer(node) + evaluate(node.form, indices);
  Value offsets = node.operands.empty() ? Value() : emit(node.operands[0]);
  if (offsets && !isVector(offsets))
    first = first + k.index(std::exchange(offsets, Value()));
  int64_t stride = laneStride(node.form);
  if (!offsets && stride == 0)
    return k.load(first);
  if (!offsets && stride == 1)
    return k.load(first, lanes);

  Values elements;
  for (int64_t lane = 0; lane < lanes.valid; ++lane) {
    Index offset =
        offsets ? k.index(k.make<vector::ExtractOp>(offsets, lane)) : 0;
    elements.push_back(k.load(first + (offset + lane * stride)));
  }
  elements.resize(lanes.count, elements.front());
  return k.make<vector::FromElementsOp>(k.vectorOf(lanes.count, first.element),
                                        elements);
}

Value ExprEmitter::emitBinary(const Expr &node) {
  Values x = emitAlike(node.operands, {node.type, node.type});
  switch (node.kind) {
  case Kind::Add:
    return k.make<arith::AddIOp>(x[0], x[1]);
  case Kind::Sub:
    return k.make<arith::SubIOp>(x[0], x[1]);
  case Kind::Mul:
    return k.make<arith::MulIOp>(x[0], x[1]);
  case Kind::MulHigh:
  case Kind::MulHighUnsigned:
    return emitHighProduct(node, x[0], x[1]);
  case Kind::ShiftLeft:
    return k.make<arith::ShLIOp>(x[0], x[1]);
  case Kind::ShiftRight:
    return k.make<arith::ShRSIOp>(x[0], x[1]);
  case Kind::And:
    return k.make<arith::AndIOp>(x[0], x[1]);
  case Kind::Min:
    return k.make<arith::MinSIOp>(x[0], x[1]);
  case Kind::Max:
    return k.make<arith::MaxSIOp>(x[0], x[1]);
  default:
    llvm_unreachable("scales are expanded and accumulators bound before this");
  }
}

Value ExprEmitter::emitHighProduct(const Expr &node, Value a, Value b) {
  const Expr *factor = node.operands[1];
  return multiplyHigh(k, a, b, node.kind == Kind::MulHigh, [&]() -> Value {
    if (!factor->isKnown() || factor->strideAlong(vectorLoop) != 1)
      return nullptr;
    Pointer next = k.buffer(*factor) + (evaluate(factor->form, indices) + 1);
    return k.convert(k.load(next, lanes), node.type);
  });
}

Value ExprEmitter::emitScaledBits(const Expr &node) {
  Type f32 = k.getF32Type(), i32 = k.getI32Type();
  Value value = node.value ? k.bitcast(emitInLanes(node.operands[0], i32), f32)
                           : emitInLanes(node.operands[0], f32);
  for (size_t next = 1; next < node.operands.size(); next += 2) {
    Value factor = k.bitcast(emitInLanes(node.operands[next], i32), f32),
          term = k.bitcast(emitInLanes(node.operands[next + 1], i32), f32);
    value = k.make<LLVM::FMAOp>(value, factor, term);
  }
  return k.bitcast(value, i32);
}

Value ExprEmitter::emitOpaque(const Expr &node) {
  Operation *prototype = node.prototype;
  auto inRegisters = [&](Type type) {
    return type.isIndex() ? k.getI64Type() : type;
  };
  Values x =
      emitAlike(node.operands,
                llvm::map_to_vector(prototype->getOperandTypes(), inRegisters));
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(prototype))
    return k.convert(x[0], node.type);
  Type result = inRegisters(prototype->getResult(0).getType());
  // A function of narrow floats is that of f32, rounded once.
  if (isa<math::MathDialect>(prototype->getDialect()) &&
      (result.isF16() || result.isBF16())) {
    for (Value &operand : x)
      if (getElementTypeOrSelf(operand) == result)
        operand = k.convert(operand, k.getF32Type());
    result = k.getF32Type();
  }
  if (Value value = emitFloatMath(k, prototype, x))
    return value;
  OperationState state(k.getLoc(), prototype->getName(), x,
                       k.shapedLike(x[0], result), prototype->getAttrs());
  return k.OpBuilder::create(state)->getResult(0);
}

Value ExprEmitter::limit(Value value, Range known, Range wanted) {
  if (known.min < wanted.min)
    value =
        k.make<arith::MaxSIOp>(value, k.integer(value.getType(), wanted.min));
  if (known.max > wanted.max)
    value =
        k.make<arith::MinSIOp>(value, k.integer(value.getType(), wanted.max));
  return value;
}

/// Vector units narrow with saturation in one step, and LLVM selects that step
/// for a clamp to exactly the narrow type. Tighter bounds are then applied to
/// the narrow values, more at a time.
Value ExprEmitter::narrow(const Expr *node, Type element,
                          MutableArrayRef<ExprEmitter> others) {
  auto emitAll = [&](const Expr *part, Type type) {
    Values all{emitInLanes(part, type)};
    for (ExprEmitter &other : others)
      all.push_back(other.emitInLanes(part, type));
    return k.concatenate(all);
  };
  unsigned bits = element.getIntOrFloatBitWidth();
  if (node->kind == Kind::Wrap && node->value >= bits && !values.contains(node))
    node = node->operands[0];
  if (node->kind == Kind::Add && node->operands[0]->kind == Kind::Clamp &&
      node->operands[1]->kind == Kind::Constant && !values.contains(node)) {
    Value narrowed = narrow(node->operands[0], element, others);
    return k.add(narrowed,
                 k.integer(narrowed.getType(), node->operands[1]->value));
  }
  // LLVM does these in the narrow lanes from the start.
  auto staysNarrow = [&](const Expr *part) {
    return part->range.fits(bits) && !values.contains(part) &&
           llvm::is_contained(
               {Kind::Load, Kind::Constant, Kind::Add, Kind::And}, part->kind);
  };
  if (!node->range.fits(bits) || node->operands.empty() ||
      node->kind == Kind::Load || llvm::all_of(postOrder(node), staysNarrow))
    return emitAll(node, element);
  const Expr *source = node->kind == Kind::Clamp && !values.contains(node)
                           ? node->operands[0]
                           : node;
  Range full = Range::ofBits(bits), byte = Range::ofBits(8);
  if (source->kind == Kind::FloatScale && !values.contains(source) &&
      node->range.fits(8) && source->range.fits(15) &&
      packsTogether(k.machine, lanes.count * (others.size() + 1))) {
    Values all{emitScaledBits(*source)};
    for (ExprEmitter &other : others)
      all.push_back(other.emitScaledBits(*source));
    Value packed = packLowWords(k, k.concatenate(all), element);
    return limit(k.add(packed, k.integer(packed.getType(), -kScaledOffset)),
                 byte, node->range);
  }
  Value wide = emitAll(source, source->type);
  Value saturated = bits == 8 ? packBytes(k, wide) : nullptr;
  if (!saturated)
    saturated = k.convert(limit(wide, Range::ofBits(64), full), element);
  return limit(saturated,
               {std::max(source->range.min, full.min),
                std::min(source->range.max, full.max)},
               node->range);
}

void ExprEmitter::store(const Expr *node, Pointer pointer, const Form &form) {
  store(*this, node, pointer, form);
}

void ExprEmitter::store(MutableArrayRef<ExprEmitter> points, const Expr *node,
                        Pointer pointer, const Form &form) {
  ExprEmitter &first = points.front();
  KernelBuilder &k = first.k;
  bool narrows =
      first.vectorLoop != kNoLoop && node->isInteger() &&
      k.machine.lanes() > 1 && !k.machine.isa.has(Ability::TruncatingStores) &&
      (pointer.element.isInteger(8) || pointer.element.isInteger(16));
  Value all = narrows ? first.narrow(node, pointer.element, points.drop_front())
                      : nullptr;
  int64_t count = first.lanes.count;
  for (auto [number, point] : llvm::enumerate(points))
    point.storeLanes(all ? k.slice(all, number * count, count)
                         : point.emitInLanes(node, pointer.element),
                     pointer, form);
}

void ExprEmitter::storeLanes(Value value, Pointer pointer, const Form &form) {
  pointer = pointer + evaluate(form, indices);
  if (vectorLoop == kNoLoop)
    return k.store(pointer, value);
  int64_t stride = laneStride(form);
  if (stride == 1)
    return k.store(pointer, value, lanes);
  for (int64_t lane = 0; lane < lanes.valid; ++lane)
    k.store(pointer + lane * stride, k.make<vector::ExtractOp>(value, lane));
}

void ExprEmitter::check(const Expr *condition, StringRef message) {
  Value holds = emit(condition);
  if (isVector(holds))
    holds = k.make<vector::ReductionOp>(vector::CombiningKind::AND, holds);
  cf::AssertOp::create(k, holds, message);
}

} // namespace tosac::kernel
