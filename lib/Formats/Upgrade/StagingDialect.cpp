// Parses the custom syntax that any MLIR has printed for a TOSA op, without
// knowing which operands and attributes the op should have.

#include "lib/Formats/Upgrade/Upgrade.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace tosac::upgrade {

using ParsedOperands = SmallVector<OpAsmParser::UnresolvedOperand>;

/// A dictionary in which a mode may be a bare word, as since MLIR 22.
static ParseResult parseAttributesWithModes(OpAsmParser &parser,
                                            OperationState &state) {
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::OptionalBraces, [&]() -> ParseResult {
        std::string name;
        if (parser.parseKeywordOrString(&name))
          return failure();
        if (name.empty())
          return parser.emitError(parser.getCurrentLocation(),
                                  "has an attribute with no name");
        Attribute value = parser.getBuilder().getUnitAttr();
        if (succeeded(parser.parseOptionalEqual())) {
          StringRef word;
          if ((name.ends_with("mode") || name == "block_size") &&
              succeeded(parser.parseOptionalKeyword(&word)))
            value = parser.getBuilder().getStringAttr(word);
          else if (parser.parseAttribute(value))
            return failure();
        }
        state.addAttribute(name, value);
        return success();
      });
}

/// LLVM 24's `stride([1, 1]) nan_mode<IGNORE>`.
static ParseResult parseNamedProperties(OpAsmParser &parser,
                                        OperationState &state) {
  NamedAttrList properties;
  StringRef name, mode;
  while (succeeded(parser.parseOptionalKeyword(&name))) {
    Attribute value;
    if (succeeded(parser.parseOptionalLess())) {
      if (parser.parseKeyword(&mode) || parser.parseGreater())
        return failure();
      value = parser.getBuilder().getStringAttr(mode);
    } else if (parser.parseLParen() || parser.parseAttribute(value) ||
               parser.parseRParen()) {
      return failure();
    }
    properties.set(name, value);
  }
  state.propertiesAttr = properties.getDictionary(parser.getContext());
  return success();
}

static ParseResult parsePlainOp(OpAsmParser &parser, OperationState &state) {
  ParsedOperands operands;
  FunctionType type;
  if (parser.parseOperandList(operands) ||
      parseNamedProperties(parser, state) ||
      parseAttributesWithModes(parser, state) || parser.parseColonType(type))
    return failure();
  state.addTypes(type.getResults());
  return parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(),
                                state.operands);
}

static ParseResult parseYield(OpAsmParser &parser, OperationState &state) {
  ParsedOperands operands;
  SmallVector<Type> types;
  return failure(parser.parseOperandList(operands) ||
                 parser.parseOptionalAttrDict(state.attributes) ||
                 (succeeded(parser.parseOptionalColon()) && !operands.empty() &&
                  parser.parseTypeList(types)) ||
                 parser.resolveOperands(operands, types, parser.getNameLoc(),
                                        state.operands));
}

/// Before MLIR 22, the condition's type and the inputs were not printed.
static ParseResult parseCondIf(OpAsmParser &parser, OperationState &state) {
  ParsedOperands operands(1);
  SmallVector<Type> types{
      RankedTensorType::get({}, parser.getBuilder().getI1Type())};
  SmallVector<OpAsmParser::Argument> arguments;
  if (parser.parseOperand(operands.front()))
    return failure();
  OptionalParseResult inputs =
      parser.parseOptionalAssignmentList(arguments, operands);
  if (inputs.has_value() && failed(*inputs))
    return failure();
  if (succeeded(parser.parseOptionalColon()) &&
      (parser.parseType(types.front()) ||
       parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalParen, [&] {
         return parser.parseType(types.emplace_back());
       })))
    return failure();
  Region *thenRegion = state.addRegion(), *elseRegion = state.addRegion();
  return failure(parser.parseOptionalArrowTypeList(state.types) ||
                 parser.resolveOperands(operands, types, parser.getNameLoc(),
                                        state.operands) ||
                 parser.parseRegion(*thenRegion) ||
                 (succeeded(parser.parseOptionalKeyword("else")) &&
                  parser.parseRegion(*elseRegion)) ||
                 parser.parseOptionalAttrDict(state.attributes));
}

static ParseResult parseVariableName(OpAsmParser &parser,
                                     OperationState &state) {
  StringAttr name;
  return failure(parser.parseSymbolName(name, "name", state.attributes) ||
                 parser.parseOptionalAttrDict(state.attributes));
}

static ParseResult parseVariable(OpAsmParser &parser, OperationState &state) {
  if (parseVariableName(parser, state))
    return failure();
  Type type;
  if (succeeded(parser.parseOptionalEqual())) {
    TypedAttr initial;
    if (parser.parseAttribute(initial, "initial_value", state.attributes))
      return failure();
    type = initial.getType();
  } else if (parser.parseColonType(type)) {
    return failure();
  }
  state.addAttribute("type", TypeAttr::get(type));
  return success();
}

static ParseResult parseVariableRead(OpAsmParser &parser,
                                     OperationState &state) {
  return failure(parseVariableName(parser, state) ||
                 parser.parseColonTypeList(state.types));
}

static ParseResult parseVariableWrite(OpAsmParser &parser,
                                      OperationState &state) {
  OpAsmParser::UnresolvedOperand value;
  Type type;
  return failure(parseVariableName(parser, state) || parser.parseComma() ||
                 parser.parseOperand(value) || parser.parseColonType(type) ||
                 parser.resolveOperand(value, type, state.operands));
}

static ParseResult parseStagedOp(OpAsmParser &parser, OperationState &state) {
  using Parse = ParseResult (*)(OpAsmParser &, OperationState &);
  return llvm::StringSwitch<Parse>(state.name.stripDialect())
      .Case("cond_if", parseCondIf)
      .Case("while_loop", tosa::WhileOp::parse)
      .Case("yield", parseYield)
      .Case("variable", parseVariable)
      .Cases({"variable_read", "variable.read"}, parseVariableRead)
      .Cases({"variable_write", "variable.write"}, parseVariableWrite)
      .Default(parsePlainOp)(parser, state);
}

namespace {

struct StagingDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StagingDialect)

  explicit StagingDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<StagingDialect>()) {
    allowUnknownOperations();
  }

  static StringRef getDialectNamespace() { return stagingDialectName; }

  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    return ParseOpHook(parseStagedOp);
  }
};

} // namespace

void loadStagingDialect(MLIRContext &context) {
  context.loadDialect<StagingDialect, tosa::TosaDialect>();
}

} // namespace tosac::upgrade
