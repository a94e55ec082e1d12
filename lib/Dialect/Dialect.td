include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Tosac_Dialect : Dialect {
  let name = "tosac";
  let cppNamespace = "::tosac";
  let summary = "What the stages record on a module, so that a dump is complete";
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    /// Keeps what a library above derives from a record for as long as the
    /// context lives. `derive` runs until it gives something other than null.
    std::shared_ptr<void> remember(::mlir::Attribute record,
        ::llvm::function_ref<std::shared_ptr<void>()> derive);

  private:
    std::mutex mutex;
    ::llvm::DenseMap<::mlir::Attribute, std::shared_ptr<void>> derived;
  }];
}

class Record<string name, string spelling> : AttrDef<Tosac_Dialect, name> {
  let mnemonic = spelling;
  let assemblyFormat = "`<` struct(params) `>`";
}

class Text : StringRefParameter<"", [{""}]>;
class Count : DefaultValuedParameter<"int64_t", "0">;
class Flag : DefaultValuedParameter<"bool", "false">;
// A list in brackets, which may be left out if it is empty.
class ListOf<string element> : OptionalArrayRefParameter<element> {
  let cppStorageType = "::llvm::SmallVector<" # element # ">";
  let parser = "parseList<" # element # ">($_parser)";
  let printer = "printList($_printer, $_self)";
}

def ProfileAttr : Record<"Profile", "profile"> {
  let summary = "The resolved profile, with the keys of its JSON";
  let parameters = (ins "::mlir::DictionaryAttr":$document);
  let assemblyFormat = "`<` $document `>`";
}

def ReasonAttr : Record<"Reason", "reason"> {
  let summary = "A `DecisionReason`";
  let parameters = (ins Text<>:$message, Text<>:$value, Text<>:$bound,
                        Text<>:$pointer);
}

def DecisionAttr : Record<"Decision", "decision"> {
  let summary = "A `Decision`";
  let description = [{
    The op's name is split, so that a search for an op finds only real ones.
  }];
  let parameters = (ins "::mlir::LocationAttr":$at, Text<>:$rewrite,
                        Text<>:$op_dialect, Text<>:$op, Text<>:$policy,
                        Text<>:$outcome, ListOf<"ReasonAttr">:$reasons);
  let genVerifyDecl = 1;
}

def DecisionsAttr : Record<"Decisions", "decisions"> {
  let summary = "What the rewrite stage decided, in order";
  let parameters = (ins ListOf<"DecisionAttr">:$entries);
}

def PortAttr : Record<"Port", "port"> {
  let summary = "A `TensorPort`";
  let parameters = (ins Text<>:$name, "::mlir::RankedTensorType":$tensor,
                        OptionalParameter<"::mlir::Type">:$quantised,
                        OptionalParameter<"std::optional<int64_t>">:$arena_offset);
  let genVerifyDecl = 1;
}

def CustomFunctionAttr : Record<"CustomFunction", "custom_function"> {
  let summary = "A `CustomFunction`";
  let parameters = (ins Text<>:$symbol, Text<>:$domain, Text<>:$operator_name,
                        ListOf<"PortAttr">:$inputs, ListOf<"PortAttr">:$outputs);
}

def StepAttr : Record<"Step", "step"> {
  let summary = "A `TimedStep`";
  let parameters = (ins Text<>:$description, Count<>:$macs, Flag<>:$is_float,
                        Count<>:$bytes, Text<>:$layer);
}

def InterfaceAttr : Record<"Interface", "interface"> {
  let summary = "A `ModelInterface`";
  let parameters = (ins Text<>:$name, ListOf<"PortAttr">:$inputs,
                        ListOf<"PortAttr">:$outputs, Count<>:$arena_bytes,
                        ListOf<"::mlir::StringAttr">:$failures,
                        ListOf<"CustomFunctionAttr">:$custom_functions,
                        Flag<>:$calls_regions, ListOf<"StepAttr">:$steps,
                        Count<>:$state_bytes, Count<>:$weight_bytes,
                        ListOf<"::mlir::Attribute">:$entries);
  let genVerifyDecl = 1;
}
