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
  using SparesAnchor = void;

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

// The two halves of a real line as one complex line. Where `length` is odd, the second half ends in a zero.
struct Halves {
  int length;

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int j) const {
    // Read either way: a branch would make each load wait for the one before it.
    const auto first = line.get(j);
    const auto second = line.get(has_second(j) ? j + half() : j);
    return line.ring().make(first, has_second(j) ? second : typename Line::Real(0));
  }
  template <class Line, class Int, class Value>
  WB_INLINE void write(const Line& line, Int j, Value value) const {
    line.put(j, line.real(value));
    if (has_second(j)) line.put(j + half(), line.imaginary(value));
  }

 private:
  WB_INLINE int half() const { return (length + 1) / 2; }
  template <class Int>
  WB_INLINE bool has_second(Int j) const {
    return length % 2 == 0 || j < length / 2;
  }
};

// Element 2h is bin h and element 2h + 1 is bin `half` - h, for the untangle unit. A line of packed pairs has `half`
// bins and wraps around; a half spectrum has `half` + 1, and its two ends are real.
struct Mirrored {
  using SparesAnchor = void;
  int half;
  bool is_spectrum;

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int j) const {
    const bool is_end = j >> 1 == 0;
    const auto value = line.get(is_end && !is_spectrum ? 0 : bin(j));
    return is_spectrum ? line.without_imaginary_if(is_end, value) : value;
  }
  template <class Line, class Int, class Value>
  WB_INLINE void write(const Line& line, Int j, Value value) const {
    const bool is_repeat = j == half + 1 || (j == 1 && !is_spectrum);
    if ((j & 1) == 0 || !is_repeat) line.put(bin(j), value);
  }

 private:
  template <class Int>
  WB_INLINE Int bin(Int j) const {
    return (j & 1) == 0 ? j >> 1 : half - (j >> 1);
  }
};

// A half spectrum as the whole one. Of each `period` bins only the lower half is computed, so a bin past the middle is
// stored as its conjugate twin, unless that twin is computed too.
struct Hermitian {
  long long length;
  int period;

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int k) const {
    const bool is_upper = k > length / 2;
    const auto value = line.get(is_upper ? static_cast<Int>(length) - k : k);
    const bool is_real = k == 0 || (length % 2 == 0 && k == length / 2);
    return line.without_imaginary_if(is_real, is_upper ? line.ring().conjugate(value) : value);
  }
  template <class Line, class Int, class Value>
  WB_INLINE void write(const Line& line, Int k, Value value) const {
    const bool is_upper = k > length / 2;
    if (is_upper && k % (period % 2 == 0 ? period / 2 : period) == 0) return;
    const bool is_real = k == 0 || (length % 2 == 0 && k == length / 2);
    line.put(is_upper ? static_cast<Int>(length) - k : k,
             line.without_imaginary_if(is_real, is_upper ? line.ring().conjugate(value) : value));
  }
};

struct Conjugated {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int k) {
    return line.ring().conjugate(line.get(k));
  }
  template <class Line, class Int, class Value>
  static WB_INLINE void write(const Line& line, Int k, Value value) {
    line.put(k, line.ring().conjugate(value));
  }
};

// The lower half of a symmetric line, and then zeros. Each element is read for its mirror image too, which doubles it.
// That leaves one part of the line's transform, real or imaginary, as it was.
struct OneSided {
  int length;

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int j) const {
    const auto value = ZeroExtended{length / 2 + 1}.read(line, j);
    return j == 0 || (length % 2 == 0 && j == length / 2) ? value : line.ring().add(value, value);
  }
  template <class Line, class Int, class Value>
  WB_INLINE void write(const Line& line, Int j, Value value) const {
    ZeroExtended{length / 2 + 1}.write(line, j, value);
  }
};

}  // namespace wb
