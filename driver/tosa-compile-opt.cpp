// Runs any of our passes and stages on MLIR text, for tests and for replaying
// what `tosa-compile --print-pipeline` prints.

#include "pipelines/Registration.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  tosac::registerDialects(registry);
  tosac::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "tosa-compile pass runner\n", registry));
}
