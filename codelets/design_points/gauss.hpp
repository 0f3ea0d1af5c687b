// Complex numbers whose general product takes three real ones.
#pragma once

#include "codelets/rings/complex.hpp"

namespace wb {

template <class Float>
struct GaussRing : ComplexRing<Float> {
  using Value = typename ComplexRing<Float>::Value;

  WB_INLINE Value multiply(Value a, Value w) const {
    const Float common = w.re * (a.re + a.im);
    return {fma(-a.im, w.re + w.im, common), fma(a.re, w.im - w.re, common)};
  }
};

}  // namespace wb
