// Runs small hand-written kernels.
#pragma once

#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "engine/device/device.hpp"

namespace wingbeat::testing {

// `body` sees `t`, `in`, `out`, `scratch`, `counters` and `variant`.
inline engine::KernelSource kernel_with(const std::string& body) {
  return {"test", R"(#include "codelets/hardware.hpp"
using namespace wb;
struct Arguments { unsigned *in, *out, *scratch, *counters; long long variant; };
template <class T = unsigned> WB_INLINE T get(const void* from) { return load_global<Caching::normal>((const T*)from); }
template <class T> WB_INLINE void put(void* to, T value) { store_global<Caching::normal>((T*)to, value); }
WB_KERNEL(1024, 1, Arguments) {
  unsigned *in = arguments.in, *out = arguments.out, *scratch = arguments.scratch, *counters = arguments.counters;
  const long long variant = arguments.variant;
  const unsigned t = thread_index();
)" + body + "}\n"};
}

struct KernelArguments {
  const std::byte* in;
  std::byte* out;
  std::byte* scratch;
  std::byte* counters;
  long long variant;
};

inline std::vector<unsigned> counting(size_t size) {
  std::vector<unsigned> words(size);
  std::iota(words.begin(), words.end(), 0U);
  return words;
}

// `in` is read-only. `out` and `scratch` are as large, and unwritten. Each variant is one launch. Returns `out`.
inline std::vector<unsigned> run_kernel(engine::Device& device, const engine::Kernel& kernel, uint32_t blocks,
                                        const std::vector<long long>& variants, std::vector<unsigned> words) {
  constexpr size_t kCounterBytes = 1024;
  constexpr size_t kGap = 256;
  const size_t size = words.size() * sizeof(unsigned);
  const size_t pitch = (size / kGap + 2) * kGap;
  const engine::DeviceMemory memory = device.allocate(3 * pitch + kCounterBytes);
  std::byte* const first = memory.get();
  device.upload(first, std::as_bytes(std::span(words)));
  const std::vector<engine::Region> regions{
      {first, size, true, false}, {first + pitch, size, false, true}, {first + 2 * pitch, size, false, true}};
  std::vector<KernelArguments> arguments;
  std::vector<engine::Launch> launches;
  arguments.reserve(variants.size());
  for (const long long variant : variants) {
    arguments.push_back({first, first + pitch, first + 2 * pitch, first + 3 * pitch, variant});
    launches.push_back({&kernel, blocks, &arguments.back()});
  }
  device.submit({regions, {first + 3 * pitch, kCounterBytes}, launches});
  device.synchronise(nullptr);
  device.download(std::as_writable_bytes(std::span(words)), first + pitch);
  return words;
}

inline std::shared_ptr<engine::Device> emulator_with_seed(uint64_t seed) {
  return engine::open_emulator(engine::typical_card(90).spec, seed);
}

}  // namespace wingbeat::testing
