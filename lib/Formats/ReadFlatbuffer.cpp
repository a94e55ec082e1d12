// Builds a module from a verified .tosa file. A file names its values, and
// lists each graph's operators in any order; whether the ops are valid is left
// to verifyModel.

#include "lib/Dialect/Attributes.h"
#include "lib/Formats/FlatbufferEncoding.h"
#include "lib/Support/Limits.h"
#include "lib/Tosa/ShapeAnalysis.h"
#include "lib/Tosa/VerifyModel.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace tosac;

static StringRef getText(const flatbuffers::String *text) {
  return text ? StringRef(text->c_str(), text->size()) : "";
}

template <typename T>
static ArrayRef<T> getScalars(const flatbuffers::Vector<T> *vector) {
  return vector ? ArrayRef<T>(vector->data(), vector->size()) : ArrayRef<T>();
}

template <typename T>
static std::vector<const T *>
getEntries(const flatbuffers::Vector<flatbuffers::Offset<T>> *list) {
  if (!list)
    return {};
  return {list->begin(), list->end()};
}

/// The generated accessors would load any byte as a bool.
static bool getTensorFlag(const fb::TosaTensor &tensor,
                          flatbuffers::voffset_t field) {
  return reinterpret_cast<const flatbuffers::Table &>(tensor).GetField<uint8_t>(
             field, 0) != 0;
}

namespace {

/// A tensor or shape that a graph declares.
struct Declaration {
  Type type;
  ArrayRef<uint8_t> data;
  tosa::VariableOp variable;
  /// The operator that gives it, if one does.
  std::optional<size_t> producer;
  /// Set once it has been built.
  Value value;
};

using NameList = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;
using Scope = llvm::StringMap<Declaration>;

class FlatbufferReader {
public:
  FlatbufferReader(const ModelFile &file, const fb::TosaGraph &root)
      : file(file), root(root), builder(&file.context),
        module(ModuleOp::create(file.getLoc())), symbols(*module),
        standard(root.version()->_minor() == 0 ? Standard::Tosa10
                                               : Standard::Tosa11),
        bytesLeft(16 * file.bytes.size() + (64 << 20)) {}

  OwningOpRef<ModuleOp> read();

private:
  Location getLoc(StringRef name) const {
    if (name.empty())
      return file.getLoc();
    return NameLoc::get(StringAttr::get(&file.context, getExcerpt(name, 200)),
                        file.getLoc());
  }
  InFlightDiagnostic invalid(StringRef name) const {
    return emitError(getLoc(name)) << "invalid TOSA: ";
  }
  InFlightDiagnostic unsupported(StringRef name, StringRef what) const {
    return emitError(getLoc(name)) << what << " is not supported; export the "
                                   << "model with only what TOSA 1.0 has";
  }

  LogicalResult spend(size_t bytes);
  FailureOr<Declaration *> find(Scope &scope, const flatbuffers::String *name);
  FailureOr<Type> readShapeType(StringRef name, int64_t rank);
  FailureOr<Type> readTensorType(const fb::TosaTensor &tensor);
  FailureOr<DenseElementsAttr> readData(StringRef name,
                                        const Declaration &declaration);
  LogicalResult declareTensor(const fb::TosaTensor &tensor, Scope &scope);
  LogicalResult declare(StringRef name, Declaration declaration, Scope &scope);
  LogicalResult declareAll(const fb::TosaBasicBlock &graph, Scope &scope);
  FailureOr<SmallVector<Value>> useAll(Scope &scope, const NameList *names);

  LogicalResult addAttributes(const fb::TosaOperator &op, OperationState &state,
                              StringRef name);
  LogicalResult addSubgraphs(OperationState &state, StringRef name);
  LogicalResult readOperator(const fb::TosaOperator &op, Scope &scope);
  LogicalResult readOperators(const fb::TosaBasicBlock &graph, Scope &scope);
  FailureOr<SmallVector<Value>> readGraph(const fb::TosaBasicBlock &graph,
                                          Block &block);

  const ModelFile &file;
  const fb::TosaGraph &root;
  OpBuilder builder;
  OwningOpRef<ModuleOp> module;
  SymbolTable symbols;
  Standard standard;
  llvm::StringMap<const fb::TosaBasicBlock *> graphs;
  llvm::StringMap<tosa::VariableOp> variables;
  /// The graphs being read, outermost first.
  SmallVector<const fb::TosaBasicBlock *> openGraphs;
  SmallVector<Scope *> openScopes;
  uint64_t opsLeft = maxModelOps;
  uint64_t bytesLeft;
};

} // namespace

/// Graphs, names and data may each be used many times, so what the file unfolds
/// to is counted, to keep time and memory in proportion to its size.
LogicalResult FlatbufferReader::spend(size_t bytes) {
  constexpr size_t perItem = 16;
  if (bytes + perItem > bytesLeft)
    return file.refuse() << "the file reuses its graphs or data past the limit "
                            "of 16 times its size; export it again";
  bytesLeft -= bytes + perItem;
  return success();
}

FailureOr<Declaration *>
FlatbufferReader::find(Scope &scope, const flatbuffers::String *name) {
  if (failed(spend(name->size())))
    return failure();
  if (auto found = scope.find(getText(name)); found != scope.end())
    return &found->second;
  // Arm's earlier tools let a graph use what the graphs around it have given.
  for (Scope *outer : llvm::reverse(openScopes))
    if (auto found = outer->find(getText(name));
        found != outer->end() &&
        (found->second.value || found->second.variable))
      return &scope
                  .try_emplace(getText(name),
                               Declaration{.type = found->second.type,
                                           .variable = found->second.variable,
                                           .value = found->second.value})
                  .first->second;
  return invalid(getText(name)) << "its graph declares no such tensor";
}

FailureOr<Type> FlatbufferReader::readShapeType(StringRef name, int64_t rank) {
  if (rank < 0 || rank > 2 * maxTensorRank)
    return emitError(getLoc(name))
           << "a shape of " << rank << " entries is past the limit of "
           << 2 * maxTensorRank;
  return Type(tosa::shapeType::get(&file.context, rank));
}

FailureOr<Type> FlatbufferReader::readTensorType(const fb::TosaTensor &tensor) {
  StringRef name = getText(tensor.name());
  ArrayRef<int32_t> written = getScalars(tensor.shape());
  // Drafts of 1.0 declared a shape as a tensor.
  if (tensor.type() == fb::DType::SHAPE)
    return readShapeType(name, written.empty() ? 0 : written[0]);
  if (tensor.type() == fb::DType::UNKNOWN)
    return invalid(name) << "the tensor has no element type";
  Type element = decodeType(tensor.type(), file.context);
  if (!element || tensor.block_shape() != fb::BlockShape::UNKNOWN)
    return unsupported(name, element ? "a block-scaled tensor"
                                     : std::string("the element type ") +
                                           fb::EnumNameDType(tensor.type()));

  bool allowsOpen = standard != Standard::Tosa10;
  if (getTensorFlag(tensor, fb::TosaTensor::VT_IS_UNRANKED)) {
    if (!allowsOpen)
      return invalid(name) << "a tensor of TOSA 1.0 needs a rank";
    return Type(UnrankedTensorType::get(element));
  }
  // One axis too many is enough for verifyModel to refuse.
  Extents shape(written.take_front(maxTensorRank + 1));
  if (allowsOpen)
    llvm::replace(shape, int64_t{-1}, ShapedType::kDynamic);
  for (int64_t extent : shape)
    if (extent < 1 && ShapedType::isStatic(extent))
      return invalid(name) << "a tensor needs positive extents, not "
                           << formatExtents(shape);

  return Type(RankedTensorType::get(shape, element));
}

FailureOr<DenseElementsAttr>
FlatbufferReader::readData(StringRef name, const Declaration &declaration) {
  auto type = dyn_cast<RankedTensorType>(declaration.type);
  if (auto shape = dyn_cast<tosa::shapeType>(declaration.type))
    type = RankedTensorType::get({shape.getRank()}, builder.getIndexType());
  if (!type || !type.hasStaticShape())
    return invalid(name) << "a constant needs a static shape";
  if (auto fault = findSizeViolation(type.getShape(), type.getElementType()))
    return emitError(getLoc(name))
           << "the shape " << formatExtents(type.getShape()) << " " << *fault;
  if (failed(spend(declaration.data.size())))
    return failure();
  std::optional<Constant> constant = decodeData(type, declaration.data);
  if (!constant)
    return invalid(name) << declaration.data.size()
                         << " bytes of data are too few for " << type;
  return constant->getDenseAttribute();
}

LogicalResult FlatbufferReader::declare(StringRef name, Declaration declaration,
                                        Scope &scope) {
  if (failed(spend(name.size())))
    return failure();
  auto [entry, isNew] = scope.try_emplace(name, declaration);
  if (!isNew && entry->second.type != declaration.type)
    return invalid(name) << "its graph declares it twice, with two types";
  return success();
}

LogicalResult FlatbufferReader::declareTensor(const fb::TosaTensor &tensor,
                                              Scope &scope) {
  StringRef name = getText(tensor.name());
  FailureOr<Type> type = readTensorType(tensor);
  if (failed(type))
    return failure();
  Declaration declaration{.type = *type, .data = getScalars(tensor.data())};
  if (tensor.offset() > 1) {
    StringRef outside = file.bytes.substr(tensor.offset(), tensor.size());
    if (outside.size() != tensor.size())
      return emitError(getLoc(name)) << "the tensor's data lies past the end "
                                        "of the file; copy or export it again";
    declaration.data = {outside.bytes_begin(), outside.size()};
  }
  if (!getTensorFlag(tensor, fb::TosaTensor::VT_VARIABLE))
    return declare(name, declaration, scope);

  // Each graph that uses a variable may declare it again.
  StringRef symbol = getText(tensor.variable_name());
  if (failed(spend(symbol.size())))
    return failure();
  tosa::VariableOp &variable = variables[symbol.empty() ? name : symbol];
  auto ranked = dyn_cast<RankedTensorType>(*type);
  if (!ranked || !ranked.hasStaticShape())
    return invalid(name) << "a variable needs a static shape";
  if (!variable) {
    OpBuilder detached(&file.context);
    variable = tosa::VariableOp::create(
        detached, getLoc(name),
        builder.getStringAttr(symbol.empty() ? "variable" : symbol),
        builder.getIndexTensorAttr(ranked.getShape()),
        TypeAttr::get(ranked.getElementType()), /*initial_value=*/Attribute());
    symbols.insert(variable, std::prev(module->getBody()->end()));
  }
  if (!variable.getInitialValueAttr() && !declaration.data.empty()) {
    FailureOr<DenseElementsAttr> initial = readData(name, declaration);
    if (failed(initial))
      return failure();
    variable.setInitialValueAttr(*initial);
  }
  declaration.variable = variable;
  return declare(name, declaration, scope);
}

LogicalResult FlatbufferReader::declareAll(const fb::TosaBasicBlock &graph,
                                           Scope &scope) {
  for (const fb::TosaTensor *tensor : getEntries(graph.tensors()))
    if (failed(declareTensor(*tensor, scope)))
      return failure();
  for (const fb::TosaShape *shape : getEntries(graph.shapes())) {
    StringRef name = getText(shape->name());
    FailureOr<Type> type = readShapeType(name, shape->rank());
    if (failed(type) ||
        failed(declare(name, {.type = *type, .data = getScalars(shape->data())},
                       scope)))
      return failure();
  }
  return success();
}

/// The values of `names`. Using a variable's tensor reads the variable.
FailureOr<SmallVector<Value>> FlatbufferReader::useAll(Scope &scope,
                                                       const NameList *names) {
  SmallVector<Value> values;
  for (const flatbuffers::String *name : getEntries(names)) {
    FailureOr<Declaration *> found = find(scope, name);
    if (failed(found))
      return failure();
    Declaration &used = **found;
    if (used.variable)
      values.push_back(tosa::VariableReadOp::create(
          builder, getLoc(getText(name)), used.type,
          used.variable.getSymNameAttr()));
    else if (used.value)
      values.push_back(used.value);
    else
      return invalid(getText(name))
             << (used.producer ? "the tensor depends on itself"
                               : "the tensor is no input, and no operator "
                                 "gives it");
  }
  return values;
}

LogicalResult FlatbufferReader::addAttributes(const fb::TosaOperator &op,
                                              OperationState &state,
                                              StringRef name) {
  Type element;
  if (!state.operands.empty() && isa<TensorType>(state.operands[0].getType()))
    element = getElementTypeOrSelf(state.operands[0]);
  if (auto fault =
          decodeAttributes(op, element, file.context, state.attributes))
    return invalid(name) << "'" << state.name << "' " << *fault;
  for (NamedAttribute attribute : state.attributes)
    if (auto text = dyn_cast<StringAttr>(attribute.getValue());
        text && failed(spend(text.size())))
      return failure();
  if (op.op() == fb::Op::CAST &&
      state.attributes.erase("input_unsigned") == builder.getBoolAttr(true))
    return unsupported(name, "'tosa.cast' with input_unsigned");
  return success();
}

/// Replaces the attributes that name graphs by regions.
LogicalResult FlatbufferReader::addSubgraphs(OperationState &state,
                                             StringRef name) {
  for (StringRef role :
       {"then_graph", "else_graph", "cond_graph", "body_graph"}) {
    auto graphName = cast_if_present<StringAttr>(state.attributes.erase(role));
    if (!graphName)
      continue;
    const fb::TosaBasicBlock *graph = graphs.lookup(graphName);
    if (!graph || llvm::is_contained(openGraphs, graph))
      return invalid(name) << "its " << role << " '" << getExcerpt(graphName)
                           << (graph ? "' contains itself" : "' is missing");
    if (openGraphs.size() >= maxModelNesting)
      return emitError(getLoc(name)) << "graphs are nested deeper than the "
                                     << "limit of " << maxModelNesting;
    OpBuilder::InsertionGuard guard(builder);
    Block *block = builder.createBlock(state.addRegion());
    FailureOr<SmallVector<Value>> outputs = readGraph(*graph, *block);
    if (failed(outputs))
      return failure();
    tosa::YieldOp::create(builder, state.location, *outputs);
  }
  return success();
}

LogicalResult FlatbufferReader::readOperator(const fb::TosaOperator &op,
                                             Scope &scope) {
  auto outputNames = getEntries(op.outputs());
  StringRef name = outputNames.empty() ? "" : getText(outputNames.front());
  if (opsLeft-- == 0)
    return file.refuse() << "the model has more than the limit of "
                         << maxModelOps << " operations; split it";
  // A variable is its tensor, so it needs no declaration and is moved by copy.
  if (op.op() == fb::Op::VARIABLE)
    return success();
  bool isCopy =
      op.op() == fb::Op::VARIABLE_READ || op.op() == fb::Op::VARIABLE_WRITE;
  OperationState state(getLoc(name),
                       decodeOpName(isCopy ? fb::Op::IDENTITY : op.op()));
  std::string opName = "'" + state.name.getStringRef().str() + "' ";
  if (op.op() == fb::Op::UNKNOWN ||
      (standard == Standard::Tosa10 && op.op() > fb::Op::CONST_SHAPE))
    return invalid(name) << "TOSA 1.0 has no operator number "
                         << static_cast<uint32_t>(op.op());
  if (!state.name.isRegistered() || StringRef(opName).contains("block_scaled"))
    return unsupported(name, op.op() > fb::Op::MAX
                                 ? "an operator newer than the schema"
                                 : opName + "of the TOSA 1.1 draft");

  FailureOr<SmallVector<Value>> operands = useAll(scope, op.inputs());
  if (failed(operands))
    return failure();
  state.addOperands(*operands);
  SmallVector<Declaration *> outputs;
  for (const flatbuffers::String *output : outputNames) {
    // readOperators has found each of them.
    outputs.push_back(&scope.find(getText(output))->second);
    state.addTypes(outputs.back()->type);
  }

  if (failed(addAttributes(op, state, name)))
    return failure();
  if ((op.op() == fb::Op::CONST || op.op() == fb::Op::CONST_SHAPE) &&
      !outputs.empty()) {
    FailureOr<DenseElementsAttr> data = readData(name, *outputs.front());
    if (failed(data))
      return failure();
    state.addAttribute("values", *data);
  }
  if (failed(addSubgraphs(state, name)))
    return failure();

  Operation *built = builder.create(state);
  for (auto [output, result] : llvm::zip_equal(outputs, built->getResults())) {
    if (output->variable)
      tosa::VariableWriteOp::create(builder, state.location,
                                    output->variable.getSymNameAttr(), result);
    else
      output->value = result;
  }
  return success();
}

/// Reads in the file's order, which orders the uses of variables, but reads an
/// operator early if one before it needs its result.
LogicalResult FlatbufferReader::readOperators(const fb::TosaBasicBlock &graph,
                                              Scope &scope) {
  std::vector<const fb::TosaOperator *> ops = getEntries(graph.operators());
  for (auto [index, op] : llvm::enumerate(ops))
    for (const flatbuffers::String *name : getEntries(op->outputs())) {
      FailureOr<Declaration *> output = find(scope, name);
      if (failed(output))
        return failure();
      if ((*output)->variable)
        continue;
      if ((*output)->producer || (*output)->value)
        return invalid(getText(name)) << "the tensor is given twice";
      (*output)->producer = index;
    }

  enum class Progress : char { Unseen, Waiting, Done };
  std::vector<Progress> progress(ops.size(), Progress::Unseen);
  auto pending = llvm::to_vector(llvm::reverse(llvm::seq(ops.size())));
  while (!pending.empty()) {
    size_t index = pending.back();
    if (progress[index] != Progress::Unseen) {
      pending.pop_back();
      if (std::exchange(progress[index], Progress::Done) == Progress::Waiting &&
          failed(readOperator(*ops[index], scope)))
        return failure();
      continue;
    }
    progress[index] = Progress::Waiting;
    for (const flatbuffers::String *name : getEntries(ops[index]->inputs())) {
      FailureOr<Declaration *> input = find(scope, name);
      if (failed(input))
        return failure();
      if (std::optional<size_t> producer = (*input)->producer;
          producer && progress[*producer] == Progress::Unseen)
        pending.push_back(*producer);
    }
  }
  return success();
}

/// Fills `block`, where the builder must stand, and returns the outputs.
FailureOr<SmallVector<Value>>
FlatbufferReader::readGraph(const fb::TosaBasicBlock &graph, Block &block) {
  Scope scope;
  if (failed(declareAll(graph, scope)))
    return failure();
  for (const flatbuffers::String *name : getEntries(graph.inputs())) {
    FailureOr<Declaration *> input = find(scope, name);
    if (failed(input))
      return failure();
    if (!isa<TensorType>((*input)->type) || (*input)->variable)
      return invalid(getText(name)) << "a graph's input must be a plain tensor";
    (*input)->value = block.addArgument((*input)->type, getLoc(getText(name)));
  }
  openGraphs.push_back(&graph);
  openScopes.push_back(&scope);
  if (failed(readOperators(graph, scope)))
    return failure();
  openGraphs.pop_back();
  openScopes.pop_back();
  return useAll(scope, graph.outputs());
}

OwningOpRef<ModuleOp> FlatbufferReader::read() {
  for (const fb::TosaRegion *region : getEntries(root.regions()))
    for (const fb::TosaBasicBlock *graph : getEntries(region->blocks()))
      for (StringRef name : {getText(graph->name()), getText(region->name())}) {
        if (failed(spend(name.size())))
          return nullptr;
        graphs.try_emplace(name, graph);
      }
  const fb::TosaBasicBlock *main = graphs.lookup("main");
  if (!main) {
    invalid("") << "the file has no graph named 'main'";
    return nullptr;
  }

  auto function = func::FuncOp::create(file.getLoc(), "main",
                                       builder.getFunctionType({}, {}));
  symbols.insert(function);
  Block *body = builder.createBlock(&function.getBody());
  FailureOr<SmallVector<Value>> outputs = readGraph(*main, *body);
  if (failed(outputs))
    return nullptr;
  auto returned = func::ReturnOp::create(builder, file.getLoc(), *outputs);
  if (!llvm::all_of(returned.getOperandTypes(), llvm::IsaPred<TensorType>)) {
    invalid("") << "a graph's outputs must be tensors";
    return nullptr;
  }
  function.setType(builder.getFunctionType(body->getArgumentTypes(),
                                           returned.getOperandTypes()));
  auto getNameAttrs = [&](const auto *names) {
    return llvm::map_to_vector(getEntries(names), [&](const auto *name) {
      return builder.getDictionaryAttr(builder.getNamedAttr(
          marks::portName.name, builder.getStringAttr(getText(name))));
    });
  };
  function.setAllArgAttrs(getNameAttrs(main->inputs()));
  function.setAllResultAttrs(getNameAttrs(main->outputs()));
  if (failed(verifyModel(*module, standard)))
    return nullptr;
  return std::move(module);
}

OwningOpRef<ModuleOp> tosac::readFlatbuffer(const ModelFile &file) {
  const fb::TosaGraph *root = verifyFlatbuffer(file);
  if (!root)
    return nullptr;
  file.context.loadDialect<func::FuncDialect, tosa::TosaDialect>();
  return FlatbufferReader(file, *root).read();
}
