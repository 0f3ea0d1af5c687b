// Real floats, and integers that wrap. Results can be narrowed after every operation, which is how halves compute,
// and after every butterfly.
#pragma once

#include "codelets/rings/scalars.hpp"

namespace wb {

template <class Number, class = void>
inline constexpr bool kWraps = false;
template <class Number>
inline constexpr bool kWraps<Number, decltype(void(Number{} % 1))> = true;

template <class Number, class AfterOperation = Number, class AfterButterfly = Number>
struct RealRing {
  using Real = Number;
  using Value = Number;

  WB_INLINE Value add(Value a, Value b) const { return through<AfterOperation>(a + b); }
  WB_INLINE Value subtract(Value a, Value b) const { return through<AfterOperation>(a - b); }

  // a + c b
  WB_INLINE Value add_scaled(Value a, Value c, Value b) const {
    if constexpr (kWraps<Number>) {
      return a + c * b;
    } else {
      return through<AfterOperation>(fma(through<AfterOperation>(c), b, a));
    }
  }
  WB_INLINE Value scale(Value a, Value c) const { return through<AfterOperation>(through<AfterOperation>(c) * a); }
  // For a factor that a half may not hold.
  WB_INLINE Real product(Real a, Real b) const { return a * b; }

  WB_INLINE Value settle(Value a) const { return through<AfterButterfly>(a); }

 private:
  template <class Narrow>
  WB_INLINE Value through(Value a) const {
    return Convert<Value>::from(Convert<Narrow>::from(a));
  }
};

}  // namespace wb
