// The DFT unit over a prime field, whose roots come from a table. Its inputs are all small (fields/integer_field.hpp).
//
// Example: with a headroom of 16 and products under 4p, the levels of radix 16 leave 8p, 12p and 16p, and the fourth
// shrinks its even inputs to 8p and leaves 12p.
#pragma once

#include "codelets/index.hpp"
#include "codelets/units/dft.hpp"

namespace wb::units {

// The bound that a value has once there is room to add a small one to it.
template <class Field, int kBound>
inline constexpr int kWithRoom = kBound + Field::kSmall > Field::kHeadroom ? Field::kShrunk : kBound;

// The bound of a unit's outputs. Unless it is a power of two, a unit ends with an odd prime.
template <class Field, int kN, bool kIsBinary = (kN & (kN - 1)) == 0>
inline constexpr int kGrown = kWithRoom<Field, kGrown<Field, kN / 2>> + Field::kSmall;
template <class Field>
inline constexpr int kGrown<Field, 1, true> = Field::kSmall;
template <class Field, int kN>
inline constexpr int kGrown<Field, kN, false> = 2 * Field::kSmall;

// The table has kOrder entries w^k. If kOrder is no power of two, (w^k + w^-k) / 2 and (w^k - w^-k) / 2 follow.
template <class Field, class Entries, int kOrder, class Cursor>
struct FieldLeaves {
  using Value = typename Field::Value;
  const Field& field;
  const Cursor& cursor;

  template <int kN>
  WB_INLINE Value rotate(Value a, int k, int row = 0) const {
    const int entry = row * kOrder + k % kN * (kOrder / kN);
    return field.times(a, Entries::template at<typename Field::Factor>(cursor, entry));
  }

  template <int kN>
  WB_INLINE Value settle(Value a) const {
    return field.template shrink<kGrown<Field, kN>, Field::kSmall>(a);
  }

  template <int kN>
  WB_INLINE void butterfly(Value& even, Value& odd, int k) const {
    constexpr int kBound = kGrown<Field, kN / 2>;
    even = field.template shrink<kBound, kWithRoom<Field, kBound>>(even);
    odd = k > 0 ? rotate<kN>(odd, k) : settle<kN / 2>(odd);
    field.butterfly(even, odd);
  }

  // Outputs k and N - k share an even sum and an odd one. Each sum is kept small.
  template <int kN>
  WB_INLINE void odd_prime(Value (&x)[kN]) const {
    constexpr int kPairs = kN / 2;
    Value y[kN];
    y[0] = x[0];
    WB_UNROLL
    for (int j = 1; j <= kPairs; ++j) {
      field.butterfly(x[j], x[kN - j]);
      y[0] = sum(y[0], settle<2>(x[j]));
    }
    WB_UNROLL
    for (int k = 1; k <= kPairs; ++k) {
      y[k] = sum(x[0], rotate<kN>(x[1], k, 1));
      y[kN - k] = rotate<kN>(x[kN - 1], k, 2);
      WB_UNROLL
      for (int j = 2; j <= kPairs; ++j) {
        y[k] = sum(y[k], rotate<kN>(x[j], j * k, 1));
        y[kN - k] = sum(y[kN - k], rotate<kN>(x[kN - j], j * k, 2));
      }
      field.butterfly(y[k], y[kN - k]);
    }
    WB_UNROLL
    for (int k = 0; k < kN; ++k) x[k] = y[k];
  }

 private:
  WB_INLINE Value sum(Value a, Value b) const {
    field.butterfly(a, b);
    return settle<2>(a);
  }
};

}  // namespace wb::units
