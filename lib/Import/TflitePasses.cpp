#include "lib/Dialect/Signature.h"
#include "lib/Formats/Tflite/ReadTflite.h"
#include "lib/Import/InputShapes.h"
#include "lib/Import/Passes.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace tosac {
#define GEN_PASS_DEF_FINISHTFLITEPASS
#define GEN_PASS_DEF_PINTFLITEPASS
#include "lib/Import/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

namespace {

struct PinTflitePass : tosac::impl::PinTflitePassBase<PinTflitePass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp entry = getEntryFunction(getOperation());
    if (!entry || inputShapes.empty() || !tflite::awaitsInputShapes(entry))
      return;
    auto shapes = getPinnedShapes(entry, inputShapes);
    if (failed(shapes) || failed(tflite::translateAgain(entry, *shapes)))
      signalPassFailure();
  }
};

struct FinishTflitePass : tosac::impl::FinishTflitePassBase<FinishTflitePass> {
  void runOnOperation() override {
    func::FuncOp entry = getEntryFunction(getOperation());
    if (entry && failed(tflite::finishTranslation(entry)))
      signalPassFailure();
  }
};

} // namespace
