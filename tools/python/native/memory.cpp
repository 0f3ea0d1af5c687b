// DLPack in both directions, for array libraries that lend no allocator.
#include <nanobind/ndarray.h>

#include <cstdint>
#include <vector>

#include "tools/python/native/bindings.hpp"
#include "tools/python/native/driver.hpp"

namespace wingbeat::python {
namespace {

// The address, shape, strides, type code and bits of what a capsule holds.
nb::tuple describe(const nb::ndarray<nb::ro>& array) {
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  for (size_t axis = 0; axis < array.ndim(); ++axis) {
    shape.push_back(static_cast<int64_t>(array.shape(axis)));
    strides.push_back(array.stride(axis));
  }
  return nb::make_tuple(reinterpret_cast<uintptr_t>(array.data()), shape, strides, array.dtype().code,
                        array.dtype().bits);
}

void synchronise(int gpu) {
  const Driver& driver = Driver::get();
  const InContext scope(context_for(gpu));
  driver.check(driver.cuStreamSynchronize(nullptr), "finish the transform");
}

class Memory {
 public:
  Memory(size_t bytes, int gpu) : context_(context_for(gpu)) {
    const Driver& driver = Driver::get();
    const InContext scope(context_);
    const BesideCaptures relaxed;
    driver.check(driver.cuMemAlloc(&address_, bytes > 0 ? bytes : 1), "allocate GPU memory for the result");
  }
  ~Memory() {
    try {
      const InContext scope(context_);
      const BesideCaptures relaxed;
      Driver::get().cuMemFree(address_);
    } catch (const std::exception&) {
      // The driver has shut down, and taken the memory with it.
    }
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  uintptr_t address() const { return address_; }

 private:
  CUcontext context_;
  CUdeviceptr address_ = 0;
};

// A capsule for a packed array at `address`, which keeps `owner` alive.
nb::ndarray<> capsule(nb::handle owner, uintptr_t address, const std::vector<size_t>& shape, uint8_t code, uint8_t bits,
                      int gpu) {
  const int device_type = gpu == kHost ? nb::device::cpu::value : nb::device::cuda::value;
  return {reinterpret_cast<void*>(address), shape.size(), shape.data(),          owner, nullptr,
          nb::dlpack::dtype{code, bits, 1}, device_type,  gpu == kHost ? 0 : gpu};
}

}  // namespace

void bind_memory(nb::module_& module) {
  nb::class_<Memory>(module, "Memory").def(nb::init<size_t, int>()).def_prop_ro("address", &Memory::address);
  module.def("describe", describe);
  module.def("capsule", capsule);
  module.def("synchronise", synchronise, WithoutGil());
}

}  // namespace wingbeat::python
