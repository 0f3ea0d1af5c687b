// What a launch passes to its kernel. The host fills in this same struct.
#pragma once

namespace wb {

inline constexpr int kMaxFactors = 20;

struct Arguments {
  const void* source;
  void* target;
  void* ring;
  const void* tables;
  unsigned* counters;
  long long batch;
  unsigned groups;
  unsigned lag;    // How many groups each joined pass trails the one before it.
  unsigned slots;  // How many groups the ring holds.
  unsigned ahead;  // How many groups in front of itself a block prefetches.
  // The same factors twice, so that no kernel has to convert one.
  float narrow_factors[kMaxFactors];
  double wide_factors[kMaxFactors];
};

}  // namespace wb
