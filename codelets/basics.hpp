// Plain types that both forms of hardware.hpp are written in. They define WB_INLINE before including this.
#pragma once

namespace wb {

// What the caches should expect of an access to global memory.
enum class Caching {
  normal,
  streamed,     // Touched once.
  l2,           // Written by another block of this launch, so L1 must not answer.
  whole_lines,  // Neighbouring tiles need the rest of its line, so L2 fetches all of that.
  constant,     // Never written while the kernel runs.
};

// What an atomic access leaves of the old value and the new.
enum class Combine { sum, smallest, largest };

template <int kBytes>
struct Integers;
template <>
struct Integers<1> {
  using Unsigned = unsigned char;
};
template <>
struct Integers<2> {
  using Unsigned = unsigned short;
};
template <>
struct Integers<4> {
  using Unsigned = unsigned;
  using Signed = int;
};
template <>
struct Integers<8> {
  using Unsigned = unsigned long long;
  using Signed = long long;
};

template <int kBytes>
using Unsigned = typename Integers<kBytes>::Unsigned;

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

// With 4 exponent bits there are no infinities, and 448 is the largest. With 5 it is the top of a half.
template <int kExponentBits>
struct Float8 {
  static constexpr int kExponent = kExponentBits;
  unsigned char bits;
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

// Nearest even, and the largest finite value for anything beyond that.
template <int kExponentBits>
WB_INLINE Float8<kExponentBits> round_to_float8(float value) {
  constexpr unsigned kDropped = 16 + kExponentBits;
  constexpr unsigned kRebase = 128 - (1U << (kExponentBits - 1));
  constexpr unsigned kLargest = kExponentBits == 4 ? 0x7e : 0x7b;
  const unsigned magnitude = bit_cast<unsigned>(value) & 0x7fffffffU;
  if (magnitude > 0x7f800000U) return {0x7f};
  // The last place of this float is the subnormals' step.
  constexpr unsigned kAligner = (kRebase + 1 + kDropped) << 23;
  const unsigned code =
      magnitude < (kRebase + 1) << 23
          ? bit_cast<unsigned>(bit_cast<float>(magnitude) + bit_cast<float>(kAligner)) - kAligner
          : (magnitude - (kRebase << 23) + (1U << (kDropped - 1)) - 1 + (magnitude >> kDropped & 1U)) >> kDropped;
  return {static_cast<unsigned char>((bit_cast<unsigned>(value) >> 24 & 0x80U) | (code < kLargest ? code : kLargest))};
}

}  // namespace wb
