include "mlir/Pass/PassBase.td"

def AttachTargetPass : Pass<"tosac-attach-target", "mlir::ModuleOp"> {
  let summary = "Store a target's resolved profile on the module";
  let description = [{
    Loads a profile, resolves what it extends and falls back to, and stores the
    result as the attribute `tosac.profile`, in place of any other. Every later
    pass reads the target from there, so a dump needs no other file.
  }];
  let options = [
    Option<"target", "target", "std::string", [{"host"}],
           "A shipped target's name, or a JSON file; empty for the module's own">,
    ListOption<"settings", "set", "std::string",
               "Changes to the profile, as POINTER=VALUE with a URL's escapes">,
    Option<"runnable", "runnable", "bool", "false",
           "Take host's codegen block if this CPU cannot run the target's">
  ];
}
