// GPU memory and DLPack, for array libraries that lend no allocator.
#include <nanobind/ndarray.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "tools/python/native/bindings.hpp"
#include "tools/python/native/driver.hpp"

namespace wingbeat::python {
namespace {

// The address, shape, strides, type code, bits and lanes of what a capsule holds.
nb::tuple describe(const nb::ndarray<nb::ro>& array) {
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  for (size_t axis = 0; axis < array.ndim(); ++axis) {
    shape.push_back(static_cast<int64_t>(array.shape(axis)));
    strides.push_back(array.stride(axis));
  }
  return nb::make_tuple(reinterpret_cast<uintptr_t>(array.data()), shape, strides, array.dtype().code,
                        array.dtype().bits, array.dtype().lanes);
}

// An empty array may have no address.
int gpu_at(CUdeviceptr address) {
  if (address == 0) return current_gpu();
  const Driver& driver = Driver::get();
  int gpu = 0;
  driver.check(driver.cuPointerGetAttribute(&gpu, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address),
               "find the GPU that holds the array");
  return gpu;
}

void synchronise(uintptr_t stream, int gpu) {
  const Driver& driver = Driver::get();
  const InContext scope(context_for(gpu));
  driver.check(driver.cuStreamSynchronize(stream_at(stream)), "wait for the array's stream");
}

// Between the host and a GPU, in either direction. It has finished on return.
void copy(CUdeviceptr target, CUdeviceptr source, size_t bytes, int gpu) {
  const Driver& driver = Driver::get();
  const InContext scope(context_for(gpu));
  if (bytes > 0) driver.check(driver.cuMemcpy(target, source, bytes), "copy the array");
  synchronise(0, gpu);
}

// Unlike an address, it is never used again for another allocation. It is 0 where there is none.
unsigned long long allocation_number(CUdeviceptr address) {
  unsigned long long number = 0;
  return Driver::get().cuPointerGetAttribute(&number, CU_POINTER_ATTRIBUTE_BUFFER_ID, address) == CUDA_SUCCESS ? number
                                                                                                               : 0;
}

class Memory {
 public:
  Memory(size_t bytes, int gpu) : gpu_(gpu) {
    const Driver& driver = Driver::get();
    const InContext scope(context_for(gpu));
    const BesideCaptures relaxed;
    driver.check(driver.cuMemAlloc(&address_, bytes > 0 ? bytes : 1), "allocate GPU memory for the result");
    number_ = allocation_number(address_);
  }
  ~Memory() {
    try {
      // Memory outlives a green context, but goes with any other.
      if (allocation_number(address_) != number_) return;
      const InContext scope(context_for(gpu_));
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
  int gpu_;
  CUdeviceptr address_ = 0;
  unsigned long long number_ = 0;
};

// An object whose __dlpack__ exports a packed array at `address`, and keeps `owner` alive.
nb::ndarray<nb::array_api> exporter(nb::handle owner, uintptr_t address, const std::vector<size_t>& shape, uint8_t code,
                                    uint8_t bits, int gpu) {
  const int device_type = gpu == kHost ? nb::device::cpu::value : nb::device::cuda::value;
  return {reinterpret_cast<void*>(address), shape.size(), shape.data(),          owner, nullptr,
          nb::dlpack::dtype{code, bits, 1}, device_type,  gpu == kHost ? 0 : gpu};
}

// DLPack 1 has a flag for a capsule that holds a copy, which nanobind cannot set.
void mark_as_copy(const nb::capsule& capsule) {
  struct Header {
    uint32_t major, minor;
    void *manager, *deleter;
    uint64_t flags;
  };
  constexpr uint64_t kIsCopied = 2;
  if (std::string_view(capsule.name()) == "dltensor_versioned")
    static_cast<Header*>(capsule.data())->flags |= kIsCopied;
}

}  // namespace

void bind_memory(nb::module_& module) {
  nb::class_<Memory>(module, "Memory").def(nb::init<size_t, int>()).def_prop_ro("address", &Memory::address);
  module.def("describe", describe);
  module.def("exporter", exporter);
  module.def("mark_as_copy", mark_as_copy);
  module.def("gpu_at", gpu_at);
  module.def("synchronise", synchronise, WithoutGil());
  module.def("copy", copy, WithoutGil());
}

}  // namespace wingbeat::python
