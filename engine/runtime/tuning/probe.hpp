// Filling device memory, and summing up what a transform wrote there, without copying either through the host.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/device/device.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

// Each 32 bytes get seeded noise under `random`, and the bits of `fixed`.
struct Pattern {
  std::array<uint64_t, 4> random{};
  std::array<uint64_t, 4> fixed{};
};

inline constexpr int64_t kPatternBytes = 32;

// All ones: a NaN in every float type.
inline constexpr Pattern kPoisonPattern{{}, {~uint64_t{0}, ~uint64_t{0}, ~uint64_t{0}, ~uint64_t{0}}};

// Valid input whose transform stays in range: reduced residues, any integers, or floats of one binade and either sign.
Pattern input_pattern(const Problem& problem);

// Every scalar of a side goes to one bucket, with a sign of its own. Integers give a hash in `sum` instead.
struct Bucket {
  double sum = 0;
  double squares = 0;

  bool operator==(const Bucket&) const = default;
};
using Digest = std::vector<Bucket>;

// Whether two outputs differ by no more than rounding explains. Integers must be equal.
bool agree(const Problem& problem, const Digest& a, const Digest& b);

class Probe {
 public:
  Probe(std::shared_ptr<Device> device, void* stream);

  // Only enqueues. The size is a multiple of kPatternBytes.
  void fill(std::span<std::byte> memory, const Pattern& pattern) const;

  // Waits for the stream. `data` addresses index zero.
  Digest digest(const Problem& problem, Side side, const std::byte* data) const;

 private:
  std::shared_ptr<Device> device_;
  void* stream_;
  std::unique_ptr<Kernel> kernel_;
  DeviceMemory buckets_;
};

}  // namespace wingbeat::engine
