// Views between real lines, their half spectra, and the complex lines that are transformed.
#pragma once

#include "codelets/views/view.hpp"

namespace wb {

// Reals as complex numbers.
struct RealPart {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    return line.ring().make(line.get(j), typename Line::Real(0));
  }
  template <class Line, class Int, class Value>
  static WB_INLINE void write(const Line& line, Int j, Value value) {
    line.put(j, line.real(value));
  }
};

// Neighbouring reals as one complex number.
struct Pairs {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    return line.ring().make(line.get(2 * j), line.get(2 * j + 1));
  }
  template <class Line, class Int, class Value>
  static WB_INLINE void write(const Line& line, Int j, Value value) {
    line.put(2 * j, line.real(value));
    line.put(2 * j + 1, line.imaginary(value));
  }
};

// Element 2h is bin h and element 2h + 1 is bin kHalf - h, for the untangle unit. A line of packed pairs has kHalf
// bins and wraps around; a half spectrum has kHalf + 1, and its two ends are real.
template <int kHalf, bool kIsSpectrum>
struct Mirrored {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    const bool is_end = j >> 1 == 0;
    if constexpr (kIsSpectrum) {
      return line.without_imaginary_if(is_end, line.get(bin(j)));
    } else {
      return line.get(is_end ? 0 : bin(j));
    }
  }
  template <class Line, class Int, class Value>
  static WB_INLINE void write(const Line& line, Int j, Value value) {
    const bool is_repeat = j == kHalf + 1 || (j == 1 && !kIsSpectrum);
    if ((j & 1) == 0 || !is_repeat) line.put(bin(j), value);
  }

 private:
  template <class Int>
  static WB_INLINE Int bin(Int j) {
    return (j & 1) == 0 ? j >> 1 : kHalf - (j >> 1);
  }
};

// A half spectrum as the whole one. Of each kPeriod bins only the lower half is computed, so a bin past the middle is
// stored as its conjugate twin, unless that twin is computed too.
template <long long kLength, int kPeriod>
struct Hermitian {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int k) {
    const bool is_upper = k > kLength / 2;
    const auto value = line.get(is_upper ? static_cast<Int>(kLength) - k : k);
    const bool is_real = k == 0 || (kLength % 2 == 0 && k == kLength / 2);
    return line.without_imaginary_if(is_real, is_upper ? line.ring().conjugate(value) : value);
  }
  template <class Line, class Int, class Value>
  static WB_INLINE void write(const Line& line, Int k, Value value) {
    const bool is_upper = k > kLength / 2;
    if (is_upper && k % (kPeriod % 2 == 0 ? kPeriod / 2 : kPeriod) == 0) return;
    const bool is_real = k == 0 || (kLength % 2 == 0 && k == kLength / 2);
    line.put(is_upper ? static_cast<Int>(kLength) - k : k,
             line.without_imaginary_if(is_real, is_upper ? line.ring().conjugate(value) : value));
  }
};

}  // namespace wb
