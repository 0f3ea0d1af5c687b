// The hardware's sizes, and the limits that the validator enforces and the search respects.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "engine/common/device_spec.hpp"
#include "engine/common/scalar.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {

inline constexpr int kWarpThreads = 32;
inline constexpr int64_t kSectorBytes = 32;
inline constexpr int64_t kLineBytes = 128;
inline constexpr int kMaxThreads = 1024;
inline constexpr int kRegistersPerSm = 65536;
inline constexpr int kMaxRegistersPerThread = 255;

// Each of an SM's schedulers has its own share of the registers, and a thread gets them in steps.
inline constexpr int kSchedulersPerSm = 4;
inline constexpr int kRegistersPerLane = kRegistersPerSm / kSchedulersPerSm / kWarpThreads;
inline constexpr int kRegisterStep = 8;

inline constexpr int64_t kMaxRadix = 64;
inline constexpr int kWidestAccessBytes = 16;
inline constexpr int kFirstTensorArchitecture = 80;
inline constexpr int kTensorRadix = 8;
inline constexpr int kMaxTeams = 8;  // Each takes two of a block's 16 barriers.
inline constexpr int kMaxDataRegisters = 256;
inline constexpr int kMaxTileElements = 1 << 17;
inline constexpr int kMaxTableKib = 1 << 16;
inline constexpr size_t kMaxLaunches = 32;
inline constexpr size_t kMaxFactors = 20;
inline constexpr int64_t kTicketBytes = 16;
inline constexpr int64_t kFlagBytes = int64_t{8} * kMaxTeams;
inline constexpr int64_t kMaxFifoBytes = int64_t{32} << 20;

// The 32-bit registers that one element takes. A real f16 takes a whole one, since it is held as a float.
inline int words_per_element(Scalar compute, bool is_complex) {
  return std::max(1, bytes_of(compute) * (is_complex ? 2 : 1) / 4);
}

// The most registers that a thread can have if this many blocks are to fit an SM.
inline int registers_allowed(int threads, int blocks) {
  const auto warps = static_cast<int>(ceil_div(blocks * ceil_div(threads, kWarpThreads), kSchedulersPerSm));
  return std::min(kMaxRegistersPerThread, kRegistersPerLane / warps / kRegisterStep * kRegisterStep);
}

// The blocks that one SM holds, registers aside. From sm_80 on, the driver keeps 1 KiB of shared memory for each.
inline int resident_blocks(const DeviceSpec& spec, int threads, int64_t shared_bytes) {
  const auto warps = static_cast<int>(ceil_div(threads, kWarpThreads));
  const int64_t reserved_bytes = spec.architecture >= 80 ? 1024 : 0;
  const auto by_shared =
      static_cast<int>(spec.shared_bytes_per_sm / std::max<int64_t>(1, shared_bytes + reserved_bytes));
  return std::max(1, std::min({spec.blocks_per_sm, spec.threads_per_sm / kWarpThreads / warps, by_shared}));
}

}  // namespace wingbeat::engine
