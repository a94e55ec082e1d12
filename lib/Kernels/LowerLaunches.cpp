#include "lib/Kernels/KernelOps.h"
#include "lib/Kernels/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tosac {
#define GEN_PASS_DEF_LOWERLAUNCHESPASS
#include "lib/Kernels/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

namespace {

class LaunchLowering {
public:
  explicit LaunchLowering(ModuleOp module)
      : module(module), symbols(module),
        b(module.getLoc(), module.getContext()),
        pointer(LLVM::LLVMPointerType::get(module.getContext())),
        i32(b.getI32Type()) {}

  void lower(kernel::LaunchOp launch) {
    b.setLoc(launch.getLoc());
    b.setInsertionPoint(launch);
    SmallVector<Value> pointers;
    for (Value buffer : launch->getOperands())
      pointers.push_back(toPointer(buffer));
    if (launch.getTasks() == 1)
      func::CallOp::create(b, launch.getCallee(), TypeRange(), pointers);
    else
      fork(launch, pointers);
    launch.erase();
  }

private:
  Value constant(int64_t value) {
    return arith::ConstantIntOp::create(b, value, 32);
  }

  Value element(Value base, Type type, LLVM::GEPArg index) {
    return LLVM::GEPOp::create(b, pointer, type, base, ArrayRef(index));
  }

  /// A buffer or a function becomes a bare pointer in the LLVM dialect.
  Value toPointer(Value value) {
    return UnrealizedConversionCastOp::create(b, pointer, value).getResult(0);
  }

  Value callOpenMP(StringRef name, Type result, ValueRange arguments = {}) {
    auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
    if (!callee) {
      OpBuilder detached(b.getContext());
      callee = LLVM::LLVMFuncOp::create(
          detached, module.getLoc(), name,
          LLVM::LLVMFunctionType::get(result,
                                      llvm::to_vector(arguments.getTypes())));
      symbols.insert(callee);
    }
    return LLVM::CallOp::create(b, callee, arguments).getResult();
  }

  /// What each thread runs. OpenMP may grant fewer threads than tasks, so a
  /// thread takes every task whose number equals its own modulo the team size.
  func::FuncOp buildWorker(kernel::LaunchOp launch) {
    auto worker = func::FuncOp::create(launch.getLoc(),
                                       (launch.getCallee() + "_worker").str(),
                                       b.getFunctionType({pointer}, {}));
    worker.setPrivate();
    symbols.insert(worker);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(worker.addEntryBlock());
    SmallVector<Value> arguments;
    for (int32_t i = 0, count = launch->getNumOperands(); i < count; ++i)
      arguments.push_back(LLVM::LoadOp::create(
          b, pointer, element(worker.getArgument(0), pointer, i)));
    Value thread = callOpenMP("omp_get_thread_num", i32);
    Value team = callOpenMP("omp_get_num_threads", i32);
    auto loop =
        scf::ForOp::create(b, thread, constant(launch.getTasks()), team);
    func::ReturnOp::create(b);
    b.setInsertionPointToStart(loop.getBody());
    arguments.push_back(loop.getInductionVar());
    func::CallOp::create(b, launch.getCallee(), TypeRange(), arguments);
    return worker;
  }

  void fork(kernel::LaunchOp launch, ArrayRef<Value> pointers) {
    Value table;
    {
      // In the entry block, so that a launch in a loop does not grow the stack.
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(
          &launch->getParentOfType<func::FuncOp>().front());
      table = LLVM::AllocaOp::create(b, pointer, pointer,
                                     constant(pointers.size()));
    }
    for (auto [i, value] : llvm::enumerate(pointers))
      LLVM::StoreOp::create(b, value,
                            element(table, pointer, static_cast<int32_t>(i)));
    func::FuncOp worker = buildWorker(launch);
    Value function =
        func::ConstantOp::create(b, worker.getFunctionType(), worker.getName());
    Value address = toPointer(function);
    callOpenMP("GOMP_parallel", LLVM::LLVMVoidType::get(b.getContext()),
               {address, table, constant(launch.getTasks()), constant(0)});
  }

  ModuleOp module;
  SymbolTable symbols;
  ImplicitLocOpBuilder b;
  Type pointer, i32;
};

struct LowerLaunchesPass
    : tosac::impl::LowerLaunchesPassBase<LowerLaunchesPass> {
  void runOnOperation() override {
    SmallVector<kernel::LaunchOp> launches;
    getOperation().walk(
        [&](kernel::LaunchOp launch) { launches.push_back(launch); });
    LaunchLowering lowering(getOperation());
    for (kernel::LaunchOp launch : launches) {
      if (!launch.hasPureBufferSemantics()) {
        launch.emitOpError(
            "is still on tensors; bufferize before tosac-lower-launches");
        return signalPassFailure();
      }
      lowering.lower(launch);
    }
  }
};

} // namespace
