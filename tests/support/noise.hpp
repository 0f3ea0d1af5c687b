// Random numbers that are a pure function of a counter, so they are the same on every machine, and in a kernel too.
#pragma once

#ifndef WINGBEAT_IN_KERNEL
#define WINGBEAT_NOISE_FUNCTION inline
#else
#define WINGBEAT_NOISE_FUNCTION WB_INLINE
#endif

namespace wingbeat::testing {

// SplitMix64.
WINGBEAT_NOISE_FUNCTION unsigned long long scramble(unsigned long long counter) {
  unsigned long long bits = (counter + 1) * 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31);
}

// Under `limit`, for which zero stands for 2^64.
WINGBEAT_NOISE_FUNCTION unsigned long long scramble_below(unsigned long long limit, unsigned long long counter) {
  return limit == 0 ? scramble(counter) : scramble(counter) % limit;
}

// Uniform in [-1, 1). Small values keep all 53 bits, so that sums of them round as real data's do.
WINGBEAT_NOISE_FUNCTION double noise(unsigned long long counter) {
  return static_cast<double>(static_cast<long long>(scramble(counter))) * 0x1.fffffffffffffp-64;
}

}  // namespace wingbeat::testing
