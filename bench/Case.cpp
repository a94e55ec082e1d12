#include "bench/Case.h"

#include "lib/Support/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/JSON.h"

#include <cmath>
#include <cstring>
#include <filesystem>
#include <optional>

namespace fs = std::filesystem;

namespace tosac {

bool Case::accepts(size_t index, llvm::StringRef bytes) const {
  const NpyArray &wanted = expected[index];
  if (wanted.type != NpyType{NpyType::Float, sizeof(float)})
    return bytes == wanted.data;
  for (size_t at = 0; at < bytes.size(); at += sizeof(float)) {
    float got, want;
    std::memcpy(&got, bytes.data() + at, sizeof(float));
    std::memcpy(&want, wanted.data.data() + at, sizeof(float));
    bool isSame = got == want || (std::isnan(got) && std::isnan(want));
    bool isNear = std::isfinite(want) &&
                  std::abs(got - want) <= atol + rtol * std::abs(want);
    if (!isSame && !isNear)
      return false;
  }
  return true;
}

static std::optional<fs::path> findModel(const fs::path &folder) {
  for (const char *name :
       {"model.mlir", "model.mlirbc", "model.tosa", "model.tflite"})
    if (fs::exists(folder / name))
      return folder / name;
  return std::nullopt;
}

/// Reads the one file `single`, or else set0/STEM0.npy, set0/STEM1.npy...
static llvm::Error readArrays(const fs::path &folder, const char *single,
                              const std::string &stem,
                              std::vector<NpyArray> &arrays) {
  if (fs::exists(folder / single))
    return readNpy((folder / single).string()).moveInto(arrays.emplace_back());
  while (true) {
    fs::path file =
        folder / "set0" / (stem + std::to_string(arrays.size()) + ".npy");
    if (!fs::exists(file))
      return llvm::Error::success();
    if (auto error = readNpy(file.string()).moveInto(arrays.emplace_back()))
      return error;
  }
}

static llvm::Error readTolerance(const fs::path &file, Case &result) {
  if (!fs::exists(file))
    return llvm::Error::success();
  auto buffer = readFile(file.string(), /*maxBytes=*/1 << 20);
  if (!buffer)
    return buffer.takeError();
  auto facts = llvm::json::parse((*buffer)->getBuffer());
  if (!facts)
    return llvm::createFileError(file.string(), facts.takeError());
  if (const llvm::json::Object *object = facts->getAsObject()) {
    result.rtol = object->getNumber("rtol").value_or(0);
    result.atol = object->getNumber("atol").value_or(0);
  }
  return llvm::Error::success();
}

static llvm::Error readCase(const fs::path &model, Case &result) {
  fs::path folder = fs::canonical(model.parent_path());
  result.name = folder.filename().string();
  result.model = model.string();
  if (auto error = readArrays(folder, "input.npy", "input", result.inputs))
    return error;
  if (auto error =
          readArrays(folder, "expected.npy", "output", result.expected))
    return error;
  if (result.expected.empty())
    return llvm::createStringError(
        folder.string() + ": there is no expected.npy or set0/output0.npy");
  return readTolerance(folder / "case.json", result);
}

llvm::Expected<std::vector<Case>> readCases(llvm::StringRef folder) {
  std::vector<fs::path> models;
  if (std::optional<fs::path> model = findModel(folder.str())) {
    models.push_back(*model);
  } else if (fs::is_directory(folder.str())) {
    for (const fs::path &child : fs::directory_iterator(folder.str()))
      if (std::optional<fs::path> inner = findModel(child))
        models.push_back(*inner);
  }
  if (models.empty())
    return llvm::createStringError(
        folder + ": there is no model.mlir, model.mlirbc, model.tosa or "
                 "model.tflite in it or in its subfolders");
  llvm::sort(models);

  std::vector<Case> cases;
  for (const fs::path &model : models)
    if (llvm::Error error = readCase(model, cases.emplace_back()))
      return error;
  return cases;
}

} // namespace tosac
