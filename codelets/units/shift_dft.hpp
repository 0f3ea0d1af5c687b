// A DFT unit without products, modulo p = 2^64 - 2^32 + 1. That prime divides 2^96 + 1, so its roots of order up to 64
// are powers of two. Values are spread over four signed limbs of 24 bits, which add without carries.
//
// Example: the root of order 8 is 2^24, and takes the limbs (a, b, c, d) to (-d, a, b, c).
#pragma once

#include "codelets/fields/multipliers.hpp"
#include "codelets/index.hpp"
#include "codelets/units/dft.hpp"

namespace wb {
namespace units {

// The root of order kOrder is 2^kShift. A limb has room for the sum of 32, and a bias.
template <int kOrder, int kShift>
struct ShiftLeaves {
  static_assert(kOrder <= 32);
  using Value = Pack<int, 4>;

  static WB_INLINE Value spread(U64 word) {
    return {{static_cast<int>(low(word) & kMask), static_cast<int>(low(word >> kBits) & kMask),
             static_cast<int>(high(word) >> 16), 0}};
  }

  // Adds zero, in a form that makes limb 0 positive and limb 1 negative. On input 0, that reaches every output.
  static WB_INLINE void bias(Value& a) {
    constexpr int kCarry = 1 << (30 - kBits);
    a.part[0] += kCarry << kBits;
    a.part[1] -= kCarry + (kCarry << kBits);
    a.part[2] += kCarry;
  }

  // With 2^64 = 2^32 - 1, the value is one word at 2^32 and a rest, which the bias keeps negative.
  static WB_INLINE U64 gather(Value a) {
    const U64 upper = multiply_signed(a.part[2], 1 << 16, a.part[3] * 256LL);
    const U64 folded = joined(a.part[0] - high(upper), high(upper));
    const U64 rest = multiply_signed(a.part[1], 1 << kBits, multiply_signed(a.part[3], -256, folded));
    Carry carry;
    const U32 top = carry.add(high(rest), low(upper), false);
    return joined(low(rest), top) - carry.add(~0U, 0, true);
  }

  template <int kN>
  WB_INLINE void butterfly(Value& even, Value& odd, int k) const {
    const int shift = k * (kOrder / kN) * kShift % (8 * kBits);
    const Value shifted = within_limbs(odd, shift % kBits);
    WB_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int from = (i + 8 - shift / kBits) % 8;
      const int term = from < 4 ? shifted.part[from % 4] : -shifted.part[from % 4];
      odd.part[i] = even.part[i] - term;
      even.part[i] += term;
    }
  }

 private:
  static constexpr int kBits = 24;
  static constexpr U32 kMask = (1U << kBits) - 1;

  static WB_INLINE Value within_limbs(Value a, int shift) {
    if (shift == 0) return a;
    Value result;
    WB_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int overflow = a.part[(i + 3) % 4] >> (kBits - shift);
      result.part[i] = static_cast<int>(static_cast<U32>(a.part[i]) << shift & kMask) + (i > 0 ? overflow : -overflow);
    }
    return result;
  }
};

}  // namespace units

template <int kShift>
struct ShiftDft {
  template <class Field, int kIn, int kRadix>
  static constexpr int kOut = Field::kSmall;

  template <int kIn, class Field, class Cursor, int kRadix>
  static WB_INLINE void apply(const Field&, const Cursor&, U64 (&line)[kRadix]) {
    using Leaves = units::ShiftLeaves<kRadix, kShift>;
    typename Leaves::Value limbs[kRadix];
    WB_UNROLL
    for (int j = 0; j < kRadix; ++j) limbs[j] = Leaves::spread(line[j]);
    Leaves::bias(limbs[0]);
    units::transform(Leaves{}, limbs);
    WB_UNROLL
    for (int j = 0; j < kRadix; ++j) line[j] = Leaves::gather(limbs[j]);
  }
};

}  // namespace wb
