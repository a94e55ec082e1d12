include "mlir/Pass/PassBase.td"

def MarkDumpPass : Pass<"tosac-mark-dump", "mlir::ModuleOp"> {
  let summary = "Record where a compilation stopped";
  let description = [{
    Sets the module attribute `tosac.dump` to the format's version, the config
    and the last stage that ran, so that `tosa-compile` can resume after it.
  }];
  let options = [
    Option<"config", "config", "std::string", "\"default\"", "The config's name">,
    Option<"stage", "stage", "std::string", "", "The last stage that ran">
  ];
}

def StripRecordsPass : Pass<"tosac-strip-records", "mlir::ModuleOp"> {
  let summary = "Remove the compiler's own records from the module";
  let description = [{
    Removes the module's `tosac.*` attributes, such as the profile and the
    rewrite decisions, which leaves IR for other tools. Functions keep theirs.
  }];
}
