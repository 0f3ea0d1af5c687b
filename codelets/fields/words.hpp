// Unsigned words of 32, 64 and 256 bits, and the carries that C++ cannot express.
#pragma once

#include "codelets/hardware.hpp"

namespace wb {

using U32 = unsigned;
using U64 = unsigned long long;

inline constexpr int kLimbs = 8;

// The low limb first.
struct alignas(16) U256 {
  U32 limb[kLimbs];
};

WB_INLINE U32 low(U64 word) { return bit_cast<Pack<U32, 2>>(word).part[0]; }
WB_INLINE U32 high(U64 word) { return bit_cast<Pack<U32, 2>>(word).part[1]; }
WB_INLINE U64 joined(U32 low_half, U32 high_half) { return bit_cast<U64>(Pack<U32, 2>{{low_half, high_half}}); }

WB_INLINE U256 operator+(U256 a, const U256& b) {
  Carry carry;
  WB_UNROLL
  for (int i = 0; i < kLimbs; ++i) a.limb[i] = carry.add(a.limb[i], b.limb[i], i > 0);
  return a;
}

WB_INLINE U256 operator-(U256 a, const U256& b) {
  Carry borrow;
  WB_UNROLL
  for (int i = 0; i < kLimbs; ++i) a.limb[i] = borrow.subtract(a.limb[i], b.limb[i], i > 0);
  return a;
}

// a - b, or a if that would be negative.
WB_INLINE U256 minus_if_possible(const U256& a, const U256& b) {
  Carry borrow;
  U256 less;
  WB_UNROLL
  for (int i = 0; i < kLimbs; ++i) less.limb[i] = borrow.subtract(a.limb[i], b.limb[i], i > 0);
  const bool is_negative = borrow.subtract(0, 0, true) != 0;
  WB_UNROLL
  for (int i = 0; i < kLimbs; ++i) less.limb[i] = is_negative ? a.limb[i] : less.limb[i];
  return less;
}

WB_INLINE U256 halved(U256 a) {
  WB_UNROLL
  for (int i = 0; i < kLimbs; ++i) a.limb[i] = a.limb[i] >> 1 | (i + 1 < kLimbs ? a.limb[i + 1] << 31 : 0);
  return a;
}

// x - m if that is not negative, else x. Needs x < 2m, and 2m no larger than the word's range.
WB_INLINE U32 take_away(U32 x, U32 m) { return lesser(x, x - m); }
WB_INLINE U64 take_away(U64 x, U64 m) { return static_cast<int>(high(x - m)) < 0 ? x : x - m; }
WB_INLINE U256 take_away(const U256& x, const U256& m) {
  U256 less = x - m;
  const bool is_negative = static_cast<int>(less.limb[kLimbs - 1]) < 0;
  WB_UNROLL
  for (int i = 0; i < kLimbs; ++i) less.limb[i] = is_negative ? x.limb[i] : less.limb[i];
  return less;
}

// A difference, and all ones if it went below zero.
template <class Word>
struct Borrowed {
  Word difference;
  U32 mask;
};

WB_INLINE Borrowed<U64> subtract_with_mask(U64 a, U64 b) {
  Carry borrow;
  const U32 first = borrow.subtract(low(a), low(b), false);
  const U32 second = borrow.subtract(high(a), high(b), true);
  return {joined(first, second), borrow.subtract(0, 0, true)};
}

// a - b, plus p if that is negative.
WB_INLINE U32 wrapped_difference(U32 a, U32 b, U32 p) { return a < b ? a - b + p : a - b; }
WB_INLINE U64 wrapped_difference(U64 a, U64 b, U64 p) {
  const Borrowed<U64> result = subtract_with_mask(a, b);
  return result.difference + joined(low(p) & result.mask, high(p) & result.mask);
}

template <class Word>
struct Product {
  Word low;
  Word high;
};

WB_INLINE Product<U32> full_product(U32 a, U32 b) {
  const U64 product = multiply_wide(a, b);
  return {low(product), high(product)};
}

WB_INLINE Product<U64> full_product(U64 a, U64 b) {
  const U64 lows = multiply_wide(low(a), low(b));
  const U64 highs = multiply_wide(high(a), high(b));
  const U64 cross = multiply_wide(low(a), high(b));
  Carry carry;
  const U32 cross_low = carry.add_low_product(high(a), low(b), low(cross), false);
  const U32 cross_high = carry.add_high_product(high(a), low(b), high(cross));
  const U32 cross_top = carry.add(0, 0, true);
  const U32 second = carry.add(high(lows), cross_low, false);
  const U32 third = carry.add(low(highs), cross_high, true);
  return {joined(low(lows), second), joined(third, carry.add(high(highs), cross_top, true))};
}

WB_INLINE U64 multiply_high(U64 a, U64 b) { return full_product(a, b).high; }

}  // namespace wb
