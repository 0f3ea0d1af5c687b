// Views of real lines that turn cosine and sine transforms into Fourier transforms.
#pragma once

#include "codelets/views/view.hpp"

namespace wb {

struct Reversed {
  using Rearranges = void;
  int length;

  template <class Line, class Int>
  WB_INLINE Int source(const Line&, Int j) const {
    return length - 1 - j;
  }
};

// The even elements, then the odd ones backwards (Makhoul's order).
struct EvensThenOdds {
  using Rearranges = void;
  int length;

  template <class Line, class Int>
  WB_INLINE Int source(const Line&, Int j) const {
    return j < (length + 1) / 2 ? 2 * j : 2 * (length - 1 - j) + 1;
  }
};

// The line, then its interior backwards.
struct EvenExtension {
  using Rearranges = void;
  int length;

  template <class Line, class Int>
  WB_INLINE Int source(const Line&, Int j) const {
    return j < length ? j : length - 1 - (j - (length - 1));
  }
};

// Zero, the line, zero, and the line negated and backwards. Only the line itself is written.
struct OddExtension {
  int length;

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int j) const {
    using Real = typename Line::Real;
    const bool is_node = j == 0 || j == length + 1;
    const Real value = line.get(is_node ? 0 : j <= length ? j - 1 : length - (j - (length + 1)));
    return is_node ? Real(0) : j <= length ? value : -value;
  }
  template <class Line, class Int, class Real>
  WB_INLINE void write(const Line& line, Int j, Real value) const {
    if (j >= 1 && j <= length) line.put(j - 1, value);
  }
};

// The sine coefficients in the spectrum of an odd extension.
struct SinePart {
  int length;

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int k) const {
    using Real = typename Line::Real;
    return line.ring().make(Real(0), k >= 1 && k <= length ? -line.get(k - 1) : Real(0));
  }
  template <class Line, class Int, class Value>
  WB_INLINE void write(const Line& line, Int k, Value value) const {
    if (k >= 1 && k <= length) line.put(k - 1, -line.imaginary(value));
  }
};

// Every second element negated.
struct Alternating {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    const auto value = line.get(j);
    return (j & 1) == 0 ? value : -value;
  }
  template <class Line, class Int, class Real>
  static WB_INLINE void write(const Line& line, Int j, Real value) {
    line.put(j, (j & 1) == 0 ? value : -value);
  }
};

// Elements 0 and `other_end` weigh root two more than memory holds, which makes the transform orthogonal.
struct WeightedEnds {
  int other_end;

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int j) const {
    const auto value = line.get(j);
    return j == 0 || j == other_end ? line.ring().product(value, root_two<typename Line::Real>(1)) : value;
  }
  template <class Line, class Int, class Real>
  WB_INLINE void write(const Line& line, Int j, Real value) const {
    line.put(j, j == 0 || j == other_end ? line.ring().product(value, root_two<Real>(0.5)) : value);
  }

 private:
  // Only a double word has room for the second term.
  template <class Real>
  static WB_INLINE Real root_two(double times) {
    return Real(times * 1.4142135623730951) + Real(times * -9.667293313452913e-17);
  }
};

// Bin k is y[k] - i y[`length` - k], with y[`length`] = 0.
struct FoldedBins {
  int length;

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int k) const {
    // Read either way: a branch would make each load wait for the one before it.
    const auto twin = line.get(k == 0 ? 0 : length - k);
    return line.ring().make(line.get(k), k == 0 ? typename Line::Real(0) : -twin);
  }
  template <class Line, class Int, class Value>
  WB_INLINE void write(const Line& line, Int k, Value value) const {
    line.put(k, line.real(value));
    if (k != 0 && k != length - k) line.put(length - k, -line.imaginary(value));
  }
};

// Element j joins element 2j with its mirror image. Writing conjugates, as the type IV transforms need.
struct OppositePairs {
  int length;

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int j) const {
    return line.ring().make(line.get(2 * j), line.get(length - 1 - 2 * j));
  }
  template <class Line, class Int, class Value>
  WB_INLINE void write(const Line& line, Int k, Value value) const {
    line.put(2 * k, line.real(value));
    line.put(length - 1 - 2 * k, -line.imaginary(value));
  }
};

}  // namespace wb
