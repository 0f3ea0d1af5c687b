// Conversions between the scalars that memory holds and those that rings compute in.
#pragma once

#include "codelets/hardware.hpp"

namespace wb {

template <class To>
struct Convert {
  static WB_INLINE To from(float value) { return static_cast<To>(value); }
  static WB_INLINE To from(double value) { return static_cast<To>(value); }
  static WB_INLINE To from(Half value) { return to_float(value); }
  static WB_INLINE To from(BFloat value) { return to_float(value); }
};

template <>
struct Convert<Half> {
  static WB_INLINE Half from(Half value) { return value; }
  static WB_INLINE Half from(float value) { return to_half(value); }
  static WB_INLINE Half from(double value) { return to_half(static_cast<float>(value)); }
};

template <>
struct Convert<BFloat> {
  static WB_INLINE BFloat from(float value) { return to_bfloat(value); }
  static WB_INLINE BFloat from(double value) { return to_bfloat(static_cast<float>(value)); }
};

}  // namespace wb
