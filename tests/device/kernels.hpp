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

// What `hopping_kernel` gets wrong.
enum class Slip {
  none,
  no_meeting,
  late_gate,
  no_full_wait,
  no_free_wait,
  no_barrier,
  last_arrival,
  no_last_wait,
  next_phase,
  old_phase,
  few_announced,
  many_announced,
  store_in_inbox,
  store_in_gate,
  far_rank,
  absent_thread,
  store_before_hop
};

inline constexpr unsigned kHoppingGroups = 7;
inline constexpr int kHoppingThreads = 64;
inline constexpr int kHoppingSharedBytes = 16 + 4 * kHoppingThreads;

// Resident clusters of K work in place on `out`, which variant 32 * K fills. In variant 32 * K + 1 + slip, thread t
// sends its word t ranks on, where it is tripled and that rank is added.
inline engine::KernelSource hopping_kernel(int cluster) {
  engine::KernelSource source = kernel_with(R"(
  constexpr int kFull = 0, kFree = 8, kInbox = 16, kGroups = 7;
  const unsigned blocks = variant / 32, slip = variant % 32 - 1, rank = block_index() % blocks;
  const unsigned step = grid_blocks() / blocks;
  if (variant % 32 == 0) {
    for (unsigned at = block_index() * 64 + t; at < kGroups * blocks * 64; at += grid_blocks() * 64) put(out + at, get(in + at));
    return;
  }
  if (slip == 2) meet_cluster();
  if (t == 0) make_gate(kFull, 1), make_gate(kFree, blocks);
  if (slip != 1 && slip != 2 && (slip != 15 || t != 9)) meet_cluster();
  if (slip == 15 && t == 9) return;
  for (unsigned group = block_index() / blocks, hop = 0; group < kGroups; group += step, ++hop) {
    const bool is_last = group + step >= kGroups;
    unsigned* const words = out + group * blocks * 64;
    const unsigned word = get(words + rank * 64 + t);
    if (slip == 16) put(words + (blocks - 1 - rank) * 64 + t, word);
    if (hop > 0 && slip != 4) await_gate(kFree, hop - 1);
    if (t == 0 && sends_are_counted()) arrive_expecting(kFull, slip == 10 ? 252 : slip == 11 && rank == 1 ? 260 : 256);
    send(slip == 14 ? blocks : (rank + t) % blocks, kInbox + 4 * t, word, kFull);
    if (slip == 7 && is_last) return;
    if constexpr (!sends_are_counted()) arrive_in_cluster(), await_cluster();
    else if (slip != 3) await_gate(kFull, slip == 8 ? hop + 1 : hop);
    if (slip == 9) await_gate(kFull, 0);
    // It overwrites the word that the sender loaded.
    const unsigned sender = (rank + 64 * blocks - t) % blocks;
    put(words + sender * 64 + t, load_shared<unsigned>(kInbox + 4 * t) * 3 + rank);
    if (slip != 5) barrier();
    if (t < blocks && (!is_last || slip == 6)) arrive_at(t, kFree);
    if (slip == 12) store_shared(kInbox + 4 * t, t);
    if (slip == 13 && t == 0) store_shared(kFree + 4, t);
  }
)");
  source.cluster = cluster;
  source.waves = 1;
  return source;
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
