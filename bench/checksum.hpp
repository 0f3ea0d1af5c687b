// Checks a whole batch for the price of a few reference transforms. A transform is linear, so a sum of its outputs
// with random signs must be the transform of the same sum of its inputs. Rounding errors add up as the values do, so
// the sums' relative error is that of the batch, and one NaN or wrong row anywhere shows in it. The sums of
// an ntt are taken mod p, and are exact.
#pragma once

#include <memory>

#include "bench/checksum_arguments.hpp"
#include "engine/device/device.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::bench {

// Packed doubles on the device. Row b of the batch went into the sum b mod `groups`.
struct Sums {
  int64_t groups = 0;
  engine::DeviceMemory high;
  engine::DeviceMemory low;       // May be null.
  double scale = 1;               // Still to be applied.
  double rounding_error = 0;      // Of the exact output, in a 16-bit type.
  engine::DeviceMemory moduli{};  // Of an ntt.
};

class Checksum {
 public:
  // With `unreduced`, an ntt's input is words at the far end of their range, in place of residues.
  explicit Checksum(std::shared_ptr<engine::Device> device, bool unreduced = false);

  // Enqueues writing the benchmark's input to the scalars [first, first + count) of `origin`.
  void fill(const engine::Problem& problem, std::byte* origin, int64_t first, int64_t count, void* stream) const;

  // The sums of what `fill` writes.
  Sums sum_input(const engine::Problem& problem) const;

  // What the output must sum to, by the reference.
  Sums expected_output(const engine::Problem& problem) const;

  // The relative L2 error of `output`, after all that `stream` holds. For integers, the root of the share of sums that
  // are wrong.
  double error(const engine::Problem& problem, const Sums& expected, std::byte* output, void* stream) const;

 private:
  void launch(ChecksumArguments arguments, std::span<const engine::Region> regions, void* stream) const;

  std::shared_ptr<engine::Device> device_;
  bool unreduced_;
  std::unique_ptr<engine::Kernel> kernel_;
  engine::DeviceMemory squares_;
};

}  // namespace wingbeat::bench
