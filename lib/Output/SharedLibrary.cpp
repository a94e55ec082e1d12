#include "lib/Output/SharedLibrary.h"

#include "lib/Output/Description.h"
#include "lib/Output/Emit.h"
#include "lib/Output/MachineModule.h"
#include "lib/Support/Files.h"
#include "lib/Target/Profile.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace mlir;
using namespace tosac;
using llvm::createStringError;

SmallVector<StringRef> LinkJob::getElfFlags() const {
  // Two libraries with one prefix must each call their own functions.
  return {"-Bsymbolic-functions"};
}

/// The program's path, and its first arguments.
static llvm::Expected<SmallVector<StringRef>>
findCCompiler(const llvm::Triple &triple, llvm::StringSaver &saver) {
  SmallVector<StringRef> names;
  SmallVector<const char *> words;
  llvm::Triple here(llvm::Triple::normalize(llvm::sys::getProcessTriple()));
  std::string chosen = llvm::sys::Process::GetEnv("TOSAC_CC").value_or("");
  // A path with a space in it needs no quotes.
  if (llvm::sys::fs::can_execute(chosen))
    words = {saver.save(chosen).data()};
  else
    llvm::cl::TokenizeGNUCommandLine(chosen, saver, words);

  if (!words.empty())
    names = {words.front()};
  else if (!triple.isOSLinux())
    return createStringError(
        "cannot link a shared library for '" + triple.str() +
        "'; use --emit=object, or name a C compiler for it in TOSAC_CC");
  else if (triple.getArch() == here.getArch() &&
           triple.getEnvironment() == here.getEnvironment())
    names = {"cc", "gcc", "clang", "clang-22"};
  else
    names = {saver.save(triple.getArchName() + "-" +
                        triple.getOSAndEnvironmentName() + "-gcc")};
  for (StringRef name : names) {
    if (name.empty())
      continue;
    if (llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name)) {
      SmallVector<StringRef> command{saver.save(*path)};
      llvm::append_range(command, ArrayRef(words).drop_front(!words.empty()));
      return command;
    }
  }
  return createStringError(
      "cannot find '" + names.front() +
      "' to link the shared library; install it, name "
      "another C compiler in TOSAC_CC, or use --emit=object");
}

static llvm::Error linkWithCCompiler(const LinkJob &job) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::Expected<SmallVector<StringRef>> command =
      findCCompiler(job.triple, saver);
  if (!command)
    return command.takeError();
  command->append({"-shared", "-o", job.library, job.object});
  if (job.triple.isOSBinFormatELF()) {
    for (StringRef flag : job.getElfFlags())
      command->append({"-Xlinker", flag});
    command->append({"-Wl,--as-needed", "-lm"});
  }
  if (job.usesOpenMP)
    command->push_back("-lgomp");

  llvm::Expected<TemporaryFile> log =
      TemporaryFile::create("the linker", "txt");
  if (!log)
    return log.takeError();
  std::string reason;
  if (llvm::sys::ExecuteAndWait(command->front(), *command, std::nullopt,
                                {StringRef(), log->getPath(), log->getPath()},
                                0, 0, &reason) == 0)
    return llvm::Error::success();
  if (auto text = llvm::MemoryBuffer::getFile(log->getPath()))
    reason += (*text)->getBuffer().take_front(2000).rtrim();
  return createStringError(
      "'" + command->front() +
      "' could not link the shared library; name another C "
      "compiler in TOSAC_CC, or use --emit=object: " +
      reason);
}

static void addDescription(MachineModule &machine, ModuleOp module,
                           const CodegenProfile &cpu) {
  llvm::IRBuilder<> builder(machine.getIR().getContext());
  machine.define(builder, "tosa_compile_describe",
                 llvm::GlobalValue::ExternalLinkage, builder.getPtrTy());
  llvm::json::Object description =
      describeInterface(machine.getInterface(), module);
  description["codegen"] = llvm::json::Object{
      {"triple", cpu.triple}, {"cpu", cpu.cpu}, {"features", cpu.features}};
  builder.CreateRet(builder.CreateGlobalString(
      llvm::formatv("{0}", llvm::json::Value(std::move(description))).str(),
      "description"));
}

/// OpenMP's idle threads run its code, so it must stay when the library is
/// unloaded. A handle that is never closed keeps it.
static void pinOpenMP(MachineModule &machine) {
  constexpr int rtldLazy = 1, fieldsOfDlInfo = 4;
  llvm::Module &ir = machine.getIR();
  llvm::Function *member = ir.getFunction("omp_pause_resource_all");
  if (!member)
    return;
  llvm::IRBuilder<> builder(ir.getContext());
  llvm::Type *i32 = builder.getInt32Ty(), *pointer = builder.getPtrTy();
  llvm::Function *constructor =
      machine.define(builder, "threads.pin", llvm::GlobalValue::InternalLinkage,
                     builder.getVoidTy());
  // The first field is the file's name. If it stays null, nothing is opened.
  llvm::Value *info =
      builder.CreateAlloca(pointer, builder.getInt32(fieldsOfDlInfo));
  builder.CreateStore(llvm::Constant::getNullValue(pointer), info);
  builder.CreateCall(ir.getOrInsertFunction("dladdr", i32, pointer, pointer),
                     {member, info});
  builder.CreateCall(
      ir.getOrInsertFunction("dlopen", pointer, pointer, i32),
      {builder.CreateLoad(pointer, info), builder.getInt32(rtldLazy)});
  builder.CreateRetVoid();
  llvm::appendToGlobalCtors(ir, constructor, /*Priority=*/65535);
}

/// An address that stands for the library. glibc drops the handlers that were
/// registered under it when the library is unloaded.
static llvm::Constant *addUnloadHandle(MachineModule &machine) {
  llvm::Module &ir = machine.getIR();
  llvm::IRBuilder<> builder(ir.getContext());
  llvm::Function *destructor =
      machine.define(builder, "threads.unwatch",
                     llvm::GlobalValue::InternalLinkage, builder.getVoidTy());
  builder.CreateCall(ir.getOrInsertFunction("__cxa_finalize",
                                            builder.getVoidTy(),
                                            builder.getPtrTy()),
                     destructor);
  builder.CreateRetVoid();
  llvm::appendToGlobalDtors(ir, destructor, /*Priority=*/65535);
  return destructor;
}

/// Lets the library be linked without glibc's files at hand, and so without
/// versions on its symbols.
static void addGlibcAdapters(MachineModule &machine) {
  llvm::Module &ir = machine.getIR();
  llvm::IRBuilder<> builder(ir.getContext());
  llvm::PointerType *pointer = builder.getPtrTy();
  auto forward = [&](StringRef from, StringRef to, llvm::Type *result,
                     llvm::Type *third, ArrayRef<llvm::Value *> more) {
    llvm::Function *function =
        machine.define(builder, from, llvm::GlobalValue::InternalLinkage,
                       result, {pointer, pointer, third});
    auto arguments = llvm::to_vector_of<llvm::Value *>(
        llvm::make_pointer_range(function->args()));
    llvm::append_range(arguments, more);
    auto *type = llvm::FunctionType::get(
        result,
        llvm::map_to_vector(arguments, std::mem_fn(&llvm::Value::getType)),
        /*isVarArg=*/false);
    llvm::CallInst *call =
        builder.CreateCall(ir.getOrInsertFunction(to, type), arguments);
    call->setTailCall();
    builder.CreateRet(call);
  };
  // glibc has this one only in a static library.
  if (ir.getFunction("pthread_atfork"))
    forward("pthread_atfork", "__register_atfork", builder.getInt32Ty(),
            pointer, addUnloadHandle(machine));
  // With no version named, memcpy is an old one that uses no wide vectors.
  if (ir.getTargetTriple().isX86_64())
    forward("memcpy", "memmove", pointer,
            builder.getIntPtrTy(ir.getDataLayout()), {});
}

static bool suitsLld(const llvm::Triple &triple) {
  return triple.isOSLinux() && triple.isOSBinFormatELF() &&
         !triple.isOHOSFamily() &&
         llvm::sys::Process::GetEnv("TOSAC_CC").value_or("").empty();
}

static llvm::Error linkObject(const MachineModule &machine,
                              const ObjectCode &code,
                              function_ref<llvm::Error(const LinkJob &)> lld,
                              raw_ostream &os) {
  const llvm::Triple &triple = machine.getIR().getTargetTriple();
  bool usesLld = lld && suitsLld(triple);
  // Linking would copy the weights twice. Another linker may strip their
  // symbol, or hash them.
  bool lacksWeights = usesLld && code.weights.getBytes() > 0;
  auto object =
      TemporaryFile::create("the linker", "o", [&](raw_ostream &file) {
        lacksWeights ? code.writeWithRoom(file) : code.write(file);
      });
  if (!object)
    return object.takeError();
  auto library = TemporaryFile::create("the linker", "so");
  if (!library)
    return library.takeError();
  LinkJob job{triple, object->getPath(), library->getPath(),
              machine.usesOpenMP(), lacksWeights};
  if (llvm::Error error = usesLld ? lld(job) : linkWithCCompiler(job))
    return error;
  auto linked =
      llvm::MemoryBuffer::getFile(library->getPath(), /*IsText=*/false,
                                  /*RequiresNullTerminator=*/false);
  if (!linked || (*linked)->getBufferSize() == 0)
    return createStringError(
        "the linker wrote no library; check TOSAC_CC, or use --emit=object");
  if (lacksWeights)
    return code.fillRoom(**linked, os);
  os << (*linked)->getBuffer();
  return llvm::Error::success();
}

LogicalResult
tosac::linkSharedLibrary(ModuleOp module,
                         function_ref<llvm::Error(const LinkJob &)> lld,
                         raw_ostream &os) {
  FailureOr<MachineModule> machine =
      MachineModule::create(module, MachineModule::Use::Object);
  if (failed(machine) || failed(machine->addPackedFunctions()))
    return failure();
  addDescription(*machine, module, getTargetProfile(module)->codegen);
  const llvm::Triple &triple = machine->getIR().getTargetTriple();
  if (triple.isOSBinFormatELF())
    pinOpenMP(*machine);
  if (triple.isOSGlibc() && !triple.isMusl())
    addGlibcAdapters(*machine);
  FailureOr<ObjectCode> code = machine->generateObject();
  if (failed(code))
    return failure();
  if (llvm::Error error = linkObject(*machine, *code, lld, os))
    return emitError(module.getLoc(), llvm::toString(std::move(error)));
  return success();
}

LogicalResult tosac::emitSharedLibrary(ModuleOp module, raw_ostream &os) {
  return linkSharedLibrary(module, /*lld=*/nullptr, os);
}
