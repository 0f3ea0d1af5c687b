// What a launch passes to its kernel. The host fills in this same struct.
#pragma once

namespace wb {

inline constexpr int kMaxFactors = 20;
inline constexpr int kAliases = 8;
inline constexpr int kInverseByte = 128;  // Where a prime field's tables have the inverse of p modulo 2^64.
inline constexpr int kUserArguments = 8;

struct Arguments {
  const void* source;
  void* target;
  void* ring;
  // The same address several times, and zero several times. Stages go through different ones, or else ptxas would
  // hold one stage's table entries and addresses in registers for a later stage, and spill for it.
  const void* tables[kAliases];
  unsigned zeros[kAliases];
  unsigned* counters;
  long long batch;
  unsigned groups;
  unsigned lag;        // How many groups each joined pass trails the one before it.
  unsigned slots;      // How many groups the ring holds.
  unsigned ahead;      // How many groups in front of itself a block prefetches.
  const void* filter;  // A convolution's, prepared.
  unsigned filter_rows;
  void* statistics;
  bool only_resets_statistics;
  int exponent_bits;  // Of an emulated float.
  int mantissa_bits;
  void* scales;
  void* peaks;
  // For the caller's own code. A scalar is its bits.
  void* pointers[kUserArguments];
  unsigned long long scalars[kUserArguments];
  // The same factors twice, so that no kernel has to convert one.
  float narrow_factors[kMaxFactors];
  double wide_factors[kMaxFactors];
};

}  // namespace wb
