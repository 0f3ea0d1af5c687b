// A prime field in doubles, for p under 2^50, with the members that integer_field.hpp describes. Residues are signed
// whole numbers, at most bound * p in size. A factor is the residue nearest zero.
#pragma once

#include "codelets/fields/words.hpp"

namespace wb {

struct FloatField {
  using Word = U64;
  using Value = double;
  using Factor = double;
  // 4p is under 2^52, so sums are exact and a product's quotient is under 2^51, as `quotient` needs.
  static constexpr int kHeadroom = 4;
  static constexpr int kShrunk = 1;
  static constexpr int kSmall = 1;
  double p;
  double reciprocal;

  WB_INLINE Value from_caller(Word word) const { return bit_cast<double>(word | bit_cast<U64>(kWhole)) - kWhole; }

  template <int kFrom>
  WB_INLINE Word to_caller(Value a) const {
    const double rest = remainder(a);
    return bit_cast<U64>(rest + (rest < 0 ? kWhole + p : kWhole)) - bit_cast<U64>(kWhole);
  }

  template <int kFrom, int kTo>
  WB_INLINE Value shrink(Value a) const {
    return kFrom <= kTo ? a : remainder(a);
  }

  // Rounding the product and the reciprocal moves the quotient by |a| / 2^53 < 1/2, so it is within one of the truth.
  WB_INLINE Value times(Value a, Factor w) const {
    const double product = a * w;
    return remainder(product) + fma(a, w, -product);
  }

  WB_INLINE void butterfly(Value& a, Value& b) const {
    const Value sum = a + b;
    b = a - b;
    a = sum;
  }

 private:
  static constexpr double kWhole = 4503599627370496.0;  // 2^52: from here on, the mantissa counts units.

  // x / p, to the nearest whole number.
  WB_INLINE double quotient(double x) const { return fma(x, reciprocal, 1.5 * kWhole) - 1.5 * kWhole; }
  WB_INLINE double remainder(double x) const { return fma(-quotient(x), p, x); }
};

}  // namespace wb
