// Emulated floats as rings, with the installed header's arithmetic. The format is the ring's own state, so it can be a
// constant or a launch argument. The operations are those of ComplexRing and RealRing, in the same order.
#pragma once

#include "codelets/rings/complex.hpp"
#include "include/wingbeat/emulated_float.hpp"

namespace wb {

using wingbeat::FloatFormat;

// Each is about a hundred instructions, too many to repeat for every operation of a kernel.
namespace rounded {

WB_OUTLINE double sum(FloatFormat format, double a, double b) { return format.add(a, b); }
WB_OUTLINE double product(FloatFormat format, double a, double b) { return format.multiply(a, b); }
WB_OUTLINE double fused(FloatFormat format, double a, double b, double c) { return format.fma(a, b, c); }

}  // namespace rounded

struct EmulatedComplexRing : ComplexRing<double> {
  FloatFormat format;

  WB_INLINE EmulatedComplexRing(FloatFormat widths) : format(widths) {}

  WB_INLINE Value add(Value a, Value b) const {
    return {rounded::sum(format, a.re, b.re), rounded::sum(format, a.im, b.im)};
  }
  WB_INLINE Value subtract(Value a, Value b) const { return add(a, {-b.re, -b.im}); }
  WB_INLINE Value scale(Value a, Real c) const {
    return {rounded::product(format, a.re, c), rounded::product(format, a.im, c)};
  }
  WB_INLINE Value amplify(Value a, Real c) const { return scale(a, c); }
  WB_INLINE Value add_scaled(Value a, Real c, Value b) const {
    return {rounded::fused(format, c, b.re, a.re), rounded::fused(format, c, b.im, a.im)};
  }
  WB_INLINE Value add_turned(Value a, Real c, Value b) const { return add_scaled(a, c, {-b.im, b.re}); }
  WB_INLINE Value multiply(Value a, Value w) const { return add_turned(scale(a, w.re), w.im, a); }
  WB_INLINE Real product(Real a, Real b) const { return rounded::product(format, a, b); }
};

template <class AfterButterfly>
struct EmulatedRealRing {
  using Real = double;
  using Value = double;
  FloatFormat format;

  WB_INLINE Value add(Value a, Value b) const { return rounded::sum(format, a, b); }
  WB_INLINE Value subtract(Value a, Value b) const { return add(a, -b); }
  WB_INLINE Value add_scaled(Value a, Value c, Value b) const { return rounded::fused(format, c, b, a); }
  WB_INLINE Value scale(Value a, Value c) const { return rounded::product(format, c, a); }
  WB_INLINE Real product(Real a, Real b) const { return scale(a, b); }
  WB_INLINE Value settle(Value a) const { return Convert<Value>::from(Convert<AfterButterfly>::from(a)); }
};

}  // namespace wb
