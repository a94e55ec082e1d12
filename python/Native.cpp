// Calls a shared library that tosa-compile wrote. The compiler itself runs in a
// process of its own, so nothing here needs LLVM.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <functional>
#include <memory>
#include <mutex>
#include <numeric>
#include <pthread.h>

namespace nb = nanobind;

namespace {

using Array = nb::ndarray<nb::ro, nb::device::cpu>;
using DenseArray = nb::ndarray<nb::ro, nb::device::cpu, nb::c_contig>;

/// A shape, DLPack's code for the kind of element, and the element's bits.
using Layout = std::tuple<std::vector<int64_t>, uint8_t, uint8_t>;

/// A library dismisses OpenMP's threads before a fork only while it is loaded.
/// The threads outlast it, and a child's next model would wait for them.
void dismissThreadsBeforeForks(void *library) {
  constexpr const char *name = "omp_pause_resource_all";
  constexpr int ompPauseSoft = 1;
  static std::atomic<int (*)(int)> pause;
  void *own = dlsym(library, name);
  if (!own)
    return;
  // The library is bound to a global OpenMP first, and keeps that one loaded.
  void *global = dlsym(RTLD_DEFAULT, name);
  if (!pause.exchange(reinterpret_cast<int (*)(int)>(global ? global : own)))
    pthread_atfork([] { pause.load()(ompPauseSoft); }, nullptr, nullptr);
}

class Library {
public:
  explicit Library(const nb::bytes &path)
      : handle(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL), dlclose) {
    if (!handle)
      refuse();
    find("tosa_compile_describe", describe);
    dismissThreadsBeforeForks(handle.get());
  }

  template <typename Function>
  void find(const char *name, Function *&function) const {
    function = reinterpret_cast<Function *>(dlsym(handle.get(), name));
    if (!function)
      refuse();
  }

  const char *(*describe)() = nullptr;

private:
  [[noreturn]] static void refuse() {
    PyErr_Format(PyExc_OSError, "%s", dlerror());
    throw nb::python_error();
  }

  std::unique_ptr<void, int (*)(void *)> handle;
};

bool hasLayout(const DenseArray &array, const Layout &layout) {
  const auto &[shape, code, bits] = layout;
  return array.dtype() == nb::dlpack::dtype{code, bits, 1} &&
         std::equal(shape.begin(), shape.end(), array.shape_ptr(),
                    array.shape_ptr() + array.ndim()) &&
         reinterpret_cast<uintptr_t>(array.data()) % (bits / 8) == 0;
}

/// NumPy takes any byte but 0 as true, while a model needs 1.
bool hasStrayBooleans(const DenseArray &array) {
  if (array.dtype() != nb::dtype<bool>())
    return false;
  const auto *bytes = static_cast<const uint8_t *>(array.data());
  return std::reduce(bytes, bytes + array.size(), 0, std::bit_or()) > 1;
}

/// One instance of a library's state. All that uses it takes turns.
class Arena {
public:
  /// `weights` are the bytes of the library's weight file, if it has one.
  Arena(const Library &library, size_t size, std::optional<DenseArray> weights)
      : library(library),
        bytes(std::aligned_alloc(alignment, (size / alignment + 1) * alignment),
              std::free),
        weights(std::move(weights)) {
    if (!bytes)
      throw std::bad_alloc();
    if (this->weights)
      library.find("tosa_compile_init_with_weights", initializeWithWeights);
    else
      library.find("tosa_compile_init", initialize);
  }

  /// Must succeed before any call. Returns 0, or why the weights were refused.
  int reset() {
    std::lock_guard turn(mutex);
    if (weights)
      return initializeWithWeights(bytes.get(), weights->data(),
                                   weights->nbytes());
    initialize(bytes.get());
    return 0;
  }

  void copyStateFrom(Arena &other, size_t size) {
    std::scoped_lock turns(mutex, other.mutex);
    std::memcpy(bytes.get(), other.bytes.get(), size);
  }

  const Library &library;
  const std::unique_ptr<void, void (*)(void *)> bytes;
  std::mutex mutex;

private:
  static constexpr size_t alignment = 64;

  std::optional<DenseArray> weights;
  void (*initialize)(void *arena) = nullptr;
  int (*initializeWithWeights)(void *arena, const void *, size_t) = nullptr;
};

/// One of a library's run functions, on an arena.
class RunFunction {
public:
  /// Each of `makers` returns a new array for one output.
  RunFunction(Arena &arena, const std::string &symbol,
              std::vector<Layout> inputs, std::vector<nb::object> makers)
      : arena(arena), inputs(std::move(inputs)), makers(std::move(makers)) {
    arena.library.find(symbol.c_str(), run);
  }

  /// The list of outputs, or the model's status if it failed. None, and no
  /// call, unless every argument can be read in place as its input.
  nb::object call(const nb::tuple &arguments) {
    if (arguments.size() != inputs.size())
      return nb::none();
    std::vector<DenseArray> arrays;
    std::vector<void *> buffers;
    arrays.reserve(inputs.size() + makers.size());
    buffers.reserve(1 + inputs.size() + makers.size());
    buffers.push_back(arena.bytes.get());
    for (size_t index = 0; index < inputs.size(); ++index) {
      DenseArray &array = arrays.emplace_back();
      if (!nb::try_cast(arguments[index], array, /*convert=*/false) ||
          !array.is_valid() || !hasLayout(array, inputs[index]) ||
          hasStrayBooleans(array))
        return nb::none();
    }
    nb::list outputs;
    for (const nb::object &make : makers) {
      nb::object output = make();
      arrays.push_back(nb::cast<DenseArray>(output, /*convert=*/false));
      outputs.append(output);
    }
    for (const DenseArray &array : arrays)
      buffers.push_back(const_cast<void *>(array.data()));

    int status;
    {
      nb::gil_scoped_release released;
      std::lock_guard turn(arena.mutex);
      status = run(buffers.data());
    }
    return status == 0 ? nb::object(outputs) : nb::int_(status);
  }

private:
  Arena &arena;
  int (*run)(void *const *buffers) = nullptr;
  std::vector<Layout> inputs;
  std::vector<nb::object> makers;
};

/// NumPy's view of an array's elements as unsigned integers, since it lacks
/// some of DLPack's types, and the code of their real kind.
nb::tuple viewBits(nb::handle object) {
  Array array;
  if (!nb::try_cast(object, array, /*convert=*/false) || !array.is_valid())
    throw nb::type_error(
        "it does not lend its memory on the CPU through DLPack");
  nb::dlpack::dtype type = array.dtype();
  uint8_t code =
      std::exchange(type.code, uint8_t(nb::dlpack::dtype_code::UInt));
  std::vector<size_t> shape(array.shape_ptr(),
                            array.shape_ptr() + array.ndim());
  auto kept = std::make_unique<Array>(array);
  nb::capsule owner(kept.get(), [](void *held) noexcept {
    delete static_cast<Array *>(held);
  });
  kept.release();
  return nb::make_tuple(
      nb::ndarray<nb::numpy, nb::ro>(array.data(), shape.size(), shape.data(),
                                     owner, array.stride_ptr(), type),
      code);
}

} // namespace

NB_MODULE(_native, module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Library>(module, "Library")
      .def(nb::init<const nb::bytes &>())
      .def("describe",
           [](const Library &library) { return library.describe(); });
  nb::class_<Arena>(module, "Arena")
      .def(nb::init<const Library &, size_t, std::optional<DenseArray>>(),
           nb::arg(), nb::arg(), nb::arg().none(), nb::keep_alive<1, 2>())
      .def("reset", &Arena::reset, Released())
      .def("copy_state_from", &Arena::copyStateFrom, Released());
  nb::class_<RunFunction>(module, "RunFunction")
      .def(nb::init<Arena &, const std::string &, std::vector<Layout>,
                    std::vector<nb::object>>(),
           nb::keep_alive<1, 2>())
      .def("call", &RunFunction::call);
  module.def("view_bits", viewBits);
}
