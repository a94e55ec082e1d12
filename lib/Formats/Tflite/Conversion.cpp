// Operators that change the type of the elements, complex numbers included.

#include "lib/Formats/Tflite/Layer.h"

#include <cmath>

using namespace mlir;

namespace tosac::tflite {

static Value translateQuantize(Layer &layer) {
  const Tensor &x = layer.in();
  return x.isFloat() ? quantize(layer.b, x.value, layer.out())
                     : requantize(layer.b, x, layer.out());
}

static Value translateDequantize(Layer &layer) {
  require(layer.out().isFloat(), "needs a float result");
  return layer.b.cast(toFloats(layer.b, layer.in()), layer.out().storage);
}

/// A cast ignores scales, and takes floats toward zero.
static Value translateCast(Layer &layer) {
  Builder &b = layer.b;
  Tensor input = layer.getAnyInput(0), &out = layer.out();
  if (!input.imaginary)
    input = layer.in();
  if (!getStorageType(out.type, b.getContext()))
    out.lackType();
  if (input.type == out.type) {
    out.imaginary = input.imaginary;
    return input.value;
  }
  Value x = toNumbers(b, input);
  if (out.is(fb::TensorType::COMPLEX64))
    out.imaginary = b.filled(input.getShape(), out.storage, 0);
  if (out.getBits() == 1)
    return b.invert(b.equal(x, 0));
  if (input.isFloat() && !out.isFloat()) {
    Value up = b.unary<tosa::CeilOp>(x), down = b.unary<tosa::FloorOp>(x);
    x = b.select(b.greater(0, x), up, down);
    if (out.is(fb::TensorType::UINT8) || out.is(fb::TensorType::UINT16))
      x = b.cast(b.clamp(x, 0, llvm::maxUIntN(out.getBits())), b.getI32Type());
    else if (out.isWideUnsigned())
      x = b.cast(x, b.getI64Type());
  }
  return fromNumbers(b, x, out);
}

static Value translateFakeQuant(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::FakeQuantOptions>();
  if (!layer.in().isFloat())
    layer.in().lackType();
  require(options.bits() >= 2 && options.bits() <= 16 &&
              options.min() < options.max(),
          "needs a range and 2 to 16 bits");
  // The range moves so that 0 falls on a step.
  float steps = (1 << options.bits()) - 1 - options.narrow_range();
  float scale = (options.max() - options.min()) / steps;
  float zero = std::clamp(std::round(-options.min() / scale), 0.0f, steps);
  float low = -zero * scale, high = (steps - zero) * scale;
  Value x = b.mul(b.sub(b.clamp(layer.in().value, low, high), low), 1 / scale);
  return b.add(b.mul(b.unary<tosa::FloorOp>(b.add(x, 0.5)), scale), low);
}

static Value translateRfft2D(Layer &layer) {
  Builder &b = layer.b;
  Extents lengths = layer.getInts(1, "length");
  Value x = layer.in().value;
  require(layer.in().is(fb::TensorType::FLOAT32) && layer.in().getRank() >= 2 &&
              lengths.size() == 2,
          "needs float matrices and two lengths");
  ArrayRef<int64_t> batch = layer.in().getShape().drop_back(2);
  for (auto [axis, length] : llvm::zip_equal(Extents{-2, -1}, lengths)) {
    require(length > 0 && llvm::isPowerOf2_64(length), "needs powers of two");
    int64_t extent = getFixed(getExtents(x).end()[axis]);
    x = extent > length ? b.sliceAxis(x, axis, 0, length)
                        : b.padAxis(x, axis, 0, length - extent, 0);
  }
  x = b.reshape(x, joinShapes(countElements(batch), lengths));
  lengths[1] = lengths[1] / 2 + 1;
  Type type = b.getCheckedType(joinShapes(countElements(batch), lengths),
                               b.getF32Type());
  auto op = tosa::RFFT2dOp::create(b, type, type, x);
  layer.out().imaginary =
      b.reshape(op.getOutputImag(), joinShapes(batch, lengths));
  return b.reshape(op.getOutputReal(), joinShapes(batch, lengths));
}

static const Tensor &getComplexInput(const Layer &layer) {
  const Tensor &x = layer.getAnyInput(0);
  if (!x.imaginary)
    x.lackType();
  return x;
}

static Value translateComplexAbs(Layer &layer) {
  Builder &b = layer.b;
  const Tensor &x = getComplexInput(layer);
  Value square = b.mul(x.value, x.value);
  return b.sqrt(b.add(square, b.mul(x.imaginary, x.imaginary)));
}

ArrayRef<Operator> getConversionOperators() {
  static const Operator table[] = {
      {Code::CAST, translateCast, Open},
      {Code::COMPLEX_ABS, translateComplexAbs, Open},
      // Every sparse constant is read as a dense one.
      {Code::DENSIFY, [](Layer &l) { return l.in().value; }},
      {Code::DEQUANTIZE, translateDequantize, Open},
      {Code::FAKE_QUANT, translateFakeQuant, Open},
      {Code::IMAG, [](Layer &l) { return getComplexInput(l).imaginary; }, Open},
      {Code::QUANTIZE, translateQuantize, Open},
      {Code::REAL, [](Layer &l) { return getComplexInput(l).value; }, Open},
      {Code::RFFT2D, translateRfft2D, Open},
  };
  return table;
}

} // namespace tosac::tflite
