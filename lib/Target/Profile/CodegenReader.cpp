#include "lib/Target/Profile/CodegenReader.h"

#include "lib/Target/Profile/Cpu.h"

#include "mlir/Support/LLVM.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;

namespace tosac {

// In the order of the enumeration.
static constexpr StringRef dotNames[] = {"portable", "pmaddwd", "vpdpbusd",
                                         "sdot", "vmlava"};

StringRef toString(DotPrimitive dot) { return dotNames[static_cast<int>(dot)]; }

CodegenProfile readCodegen(const std::optional<Json> &block,
                           JsonReader &reader) {
  CodegenProfile codegen;
  codegen.triple = getNativeTriple();
  if (!block ||
      !reader.object(&*block, {"triple", "cpu", "features", "abi",
                               "vector_bits", "vector_registers", "dot",
                               "emulate_dot", "tiles", "l1_bytes", "l2_bytes"}))
    return codegen;
  codegen.triple = llvm::Triple::normalize(
      reader.string(block->find("triple"), codegen.triple));
  codegen.cpu = reader.string(block->find("cpu"), codegen.cpu);
  for (const std::string &feature : reader.strings(block->find("features")))
    codegen.features.push_back(
        feature.starts_with('+') || feature.starts_with('-') ? feature
                                                             : "+" + feature);
  codegen.abi = reader.string(block->find("abi"));
  const Json *bits = block->find("vector_bits");
  codegen.vectorBits = reader.integer(bits, 32, 512, codegen.vectorBits);
  if (!llvm::isPowerOf2_32(codegen.vectorBits))
    reader.fail(*bits,
                "expected 32, 64, 128, 256 or 512, found " + bits->str());
  codegen.vectorRegisters = reader.integer(block->find("vector_registers"), 4,
                                           128, codegen.vectorRegisters);
  codegen.dot = static_cast<DotPrimitive>(
      reader.choice(block->find("dot"), dotNames, "dot primitive"));
  codegen.emulateDot = reader.boolean(block->find("emulate_dot"));
  if (const Json *tiles = block->find("tiles");
      reader.object(tiles, {"i8", "f32"})) {
    for (const Json &member : tiles->children()) {
      SmallVector<int64_t> size =
          reader.tuple(&member, 2, 128, "rows, columns");
      (member.key() == "i8" ? codegen.i8Tile : codegen.f32Tile) = {
          static_cast<int>(size[0]), static_cast<int>(size[1])};
    }
  }
  codegen.l1Bytes = reader.integer(block->find("l1_bytes"), 1 << 10, 1 << 30,
                                   codegen.l1Bytes);
  codegen.l2Bytes = reader.integer(block->find("l2_bytes"), 1 << 10, 1 << 30,
                                   codegen.l2Bytes);
  if (!reader.failed())
    checkCpu(codegen, *block, reader);
  return codegen;
}

} // namespace tosac
