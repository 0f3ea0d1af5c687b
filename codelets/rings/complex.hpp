// Complex numbers over float or double. Every fused operation is spelled out, so all compilers round alike.
#pragma once

#include "codelets/rings/scalars.hpp"

namespace wb {

template <class Float>
struct ComplexRing {
  using Real = Float;
  struct alignas(2 * sizeof(Float)) Value {
    Float re;
    Float im;
  };

  template <class Scalar>
  WB_INLINE Value make(Scalar re, Scalar im) const {
    return {Convert<Float>::from(re), Convert<Float>::from(im)};
  }
  WB_INLINE Float real(Value a) const { return a.re; }
  WB_INLINE Float imaginary(Value a) const { return a.im; }

  WB_INLINE Value conjugate(Value a) const { return {a.re, -a.im}; }
  WB_INLINE Value add(Value a, Value b) const { return {a.re + b.re, a.im + b.im}; }
  WB_INLINE Value subtract(Value a, Value b) const { return {a.re - b.re, a.im - b.im}; }
  WB_INLINE Value scale(Value a, Real c) const { return {a.re * c, a.im * c}; }

  WB_INLINE Value amplify(Value a, Real c) const { return scale(a, c); }

  // a + c b
  WB_INLINE Value add_scaled(Value a, Real c, Value b) const { return {fma(c, b.re, a.re), fma(c, b.im, a.im)}; }
  // a + i c b
  WB_INLINE Value add_turned(Value a, Real c, Value b) const { return {fma(-c, b.im, a.re), fma(c, b.re, a.im)}; }

  WB_INLINE Value multiply(Value a, Value w) const { return add_turned(scale(a, w.re), w.im, a); }
  WB_INLINE Real product(Real a, Real b) const { return a * b; }
};

}  // namespace wb
