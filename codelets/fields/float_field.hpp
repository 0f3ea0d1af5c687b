// A prime field in doubles, for p under 2^50. Residues are signed whole numbers, and bounds count sixteenths of p.
// A factor is the residue nearest zero.
#pragma once

#include "codelets/fields/integer_field.hpp"

namespace wb {

struct FloatField {
  using Word = U64;
  using Value = Bounded<double>;
  using Factor = double;
  // 4p is under 2^52: sums are exact, and a quotient is under 2^51, as `quotient` needs.
  static constexpr int kHeadroom = 64;
  double p;
  double reciprocal;

  template <Form kForm>
  WB_INLINE Value enter(Word word) const {
    if (kForm == Form::callers) return {bit_cast<double>(word | bit_cast<U64>(kWhole)) - kWhole, kOne};
    return {bit_cast<double>(word), kForm == Form::product ? kOne : kHeadroom};
  }

  template <Form kForm>
  WB_INLINE Word leave(Value a) const {
    if (kForm == Form::any) return bit_cast<U64>(a.number);
    if (kForm == Form::product) return bit_cast<U64>((a.bound > kOne ? shrink(a) : a).number);
    const double rest = (a.bound >= kOne ? shrink(a) : a).number;
    return bit_cast<U64>(rest + (rest < 0 ? kWhole + p : kWhole)) - bit_cast<U64>(kWhole);
  }

  WB_INLINE Value shrink(Value a) const { return {fma(-quotient(a.number), p, a.number), kOne / 2 + 1}; }

  // The product and the reciprocal are each rounded, which moves the quotient by |a| / 2^53 < |a| / 8p at most.
  WB_INLINE Value times(Value a, Factor w) const {
    const double product = a.number * w;
    const double rounded_off = fma(a.number, w, -product);
    return {fma(-quotient(product), p, product) + rounded_off, kOne / 2 + (a.bound + 7) / 8};
  }

  WB_INLINE void butterfly(Value& a, Value& b) const {
    make_room(*this, a, b);
    const Value sum{a.number + b.number, a.bound + b.bound};
    b = {a.number - b.number, sum.bound};
    a = sum;
  }

 private:
  static constexpr int kOne = 16;
  static constexpr double kWhole = 4503599627370496.0;  // 2^52: from here on, the mantissa counts units.

  // x / p, to the nearest whole number.
  WB_INLINE double quotient(double x) const { return fma(x, reciprocal, 1.5 * kWhole) - 1.5 * kWhole; }
};

}  // namespace wb
