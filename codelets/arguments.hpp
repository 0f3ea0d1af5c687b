// What a launch passes to its kernel. The host fills in this same struct.
#pragma once

namespace wb {

inline constexpr int kMaxFactors = 20;
inline constexpr int kTableAliases = 4;

struct Arguments {
  const void* source;
  void* target;
  void* ring;
  // One address, several times. A kernel that reads a table twice goes through two of these, or else ptxas would hold
  // the entries in registers in between, and spill for it.
  const void* tables[kTableAliases];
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
