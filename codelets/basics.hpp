// Plain types that both forms of hardware.hpp are written in. They define WB_INLINE before including this.
#pragma once

namespace wb {

// What the caches should expect of an access to global memory.
enum class Caching {
  normal,
  streamed,  // Touched once.
  l2,        // Written by another block of this launch, so L1 must not answer.
  constant,  // Never written while the kernel runs.
};

// What an atomic access leaves of the old value and the new.
enum class Combine { sum, smallest, largest };

// Adjacent scalars that move in one access.
template <class Scalar, int kCount>
struct alignas(sizeof(Scalar) * kCount) Pack {
  Scalar part[kCount];
};

struct Half {
  unsigned short bits;
};

struct BFloat {
  unsigned short bits;
};

// Two halves, the first in the low bits.
struct HalfPair {
  unsigned bits;
};

// A union, because NVRTC turns memcpy from a load into byte loads.
template <class To, class From>
WB_INLINE To bit_cast(From from) {
  union {
    From from;
    To to;
  } both{from};
  return both.to;
}

// Nearest even, from the bits of a float.
WB_INLINE BFloat round_to_bfloat(unsigned bits) {
  if ((bits & 0x7fffffffU) > 0x7f800000U) return {0x7fff};
  return {static_cast<unsigned short>((bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16)};
}

}  // namespace wb
