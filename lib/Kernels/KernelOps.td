include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::tosac::kernel";
  let summary = "Calls of generated kernels, inside the codegen stage";
}

def Kernel_LaunchOp : Op<Kernel_Dialect, "launch", [
    AttrSizedOperandSegments, DestinationStyleOpInterface,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Runs a generated kernel on dense buffers";
  let description = [{
    The callee takes one pointer for each of `inputs` and `outputs`, in that
    order. It may leave part of an output untouched. With `tasks` above 1 it
    also takes a task number, and the tasks may run at the same time.
    `macs` counts the multiply-adds of the ops that the kernel replaced, and
    `bytes` the parts of tensors and weights that it reads and writes.
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee,
                       Variadic<AnyShaped>:$inputs,
                       Variadic<AnyShaped>:$outputs,
                       StrAttr:$description,
                       DefaultValuedAttr<I64Attr, "0">:$macs,
                       DefaultValuedAttr<I64Attr, "0">:$bytes,
                       DefaultValuedAttr<I64Attr, "1">:$tasks);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = [{
    $callee (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    `outs` `(` $outputs `:` type($outputs) `)` attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getOutputsMutable(); }
  }];
}
