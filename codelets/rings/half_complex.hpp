// A complex number of two halves in one register, so each packed instruction works on both parts.
#pragma once

#include "codelets/rings/scalars.hpp"

namespace wb {

struct HalfComplexRing {
  using Real = float;
  using Value = HalfPair;

  template <class Scalar>
  WB_INLINE Value make(Scalar re, Scalar im) const {
    return {Convert<Half>::from(re).bits | static_cast<unsigned>(Convert<Half>::from(im).bits) << 16};
  }
  WB_INLINE Half real(Value a) const { return {static_cast<unsigned short>(a.bits)}; }
  WB_INLINE Half imaginary(Value a) const { return {static_cast<unsigned short>(a.bits >> 16)}; }

  WB_INLINE Value conjugate(Value a) const { return {a.bits ^ 0x80000000U}; }
  WB_INLINE Value add(Value a, Value b) const { return wb::add(a, b); }
  WB_INLINE Value subtract(Value a, Value b) const { return wb::subtract(a, b); }
  WB_INLINE Value scale(Value a, Real c) const { return wb::multiply(a, make(c, c)); }
  // For a factor that a half may not hold.
  WB_INLINE Value amplify(Value a, Real c) const { return make(to_float(real(a)) * c, to_float(imaginary(a)) * c); }
  WB_INLINE Value add_scaled(Value a, Real c, Value b) const { return fma(make(c, c), b, a); }
  WB_INLINE Value add_turned(Value a, Real c, Value b) const { return fma(make(-c, c), swapped(b), a); }

  WB_INLINE Value multiply(Value a, Value w) const {
    const Value cosines = make(real(w), real(w));
    const Value sines = make(imaginary(w), imaginary(w));
    return fma(sines, swapped(conjugate(a)), wb::multiply(cosines, a));
  }
  WB_INLINE Real product(Real a, Real b) const { return a * b; }

 private:
  WB_INLINE Value swapped(Value a) const { return make(imaginary(a), real(a)); }
};

}  // namespace wb
