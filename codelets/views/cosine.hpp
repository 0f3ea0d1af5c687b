// Views of real lines that turn cosine and sine transforms into Fourier transforms.
#pragma once

#include "codelets/views/view.hpp"

namespace wb {

template <int kLength>
struct Reversed : Rearranged<Reversed<kLength>> {
  template <class Line, class Int>
  static WB_INLINE Int source(const Line&, Int j) {
    return kLength - 1 - j;
  }
};

// The even elements, then the odd ones backwards (Makhoul's order).
template <int kLength>
struct EvensThenOdds : Rearranged<EvensThenOdds<kLength>> {
  template <class Line, class Int>
  static WB_INLINE Int source(const Line&, Int j) {
    return j < (kLength + 1) / 2 ? 2 * j : 2 * (kLength - 1 - j) + 1;
  }
};

// The line, then its interior backwards.
template <int kLength>
struct EvenExtension : Rearranged<EvenExtension<kLength>> {
  template <class Line, class Int>
  static WB_INLINE Int source(const Line&, Int j) {
    return j < kLength ? j : kLength - 1 - (j - (kLength - 1));
  }
};

// Zero, the line, zero, and the line negated and backwards. Only ever read.
template <int kLength>
struct OddExtension {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    using Real = typename Line::Real;
    const bool is_node = j == 0 || j == kLength + 1;
    const Real value = line.get(is_node ? 0 : j <= kLength ? j - 1 : kLength - (j - (kLength + 1)));
    return is_node ? Real(0) : j <= kLength ? value : -value;
  }
};

// The sine coefficients in the spectrum of an odd extension. Only ever written.
template <int kLength>
struct SinePart {
  template <class Line, class Int, class Value>
  static WB_INLINE void write(const Line& line, Int k, Value value) {
    if (k >= 1 && k <= kLength) line.put(k - 1, -line.imaginary(value));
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

// Elements 0 and kOtherEnd weigh root two more than memory holds, which makes the transform orthogonal.
template <int kOtherEnd>
struct WeightedEnds {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    const auto value = line.get(j);
    return j == 0 || j == kOtherEnd ? line.ring().product(value, root_two<typename Line::Real>(1)) : value;
  }
  template <class Line, class Int, class Real>
  static WB_INLINE void write(const Line& line, Int j, Real value) {
    line.put(j, j == 0 || j == kOtherEnd ? line.ring().product(value, root_two<Real>(0.5)) : value);
  }

 private:
  // Only a double word has room for the second term.
  template <class Real>
  static WB_INLINE Real root_two(double times) {
    return Real(times * 1.4142135623730951) + Real(times * -9.667293313452913e-17);
  }
};

// Bin k is y[k] - i y[kLength - k], with y[kLength] = 0.
template <int kLength>
struct FoldedBins {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int k) {
    // Read either way: a branch would make each load wait for the one before it.
    const auto twin = line.get(k == 0 ? 0 : kLength - k);
    return line.ring().make(line.get(k), k == 0 ? typename Line::Real(0) : -twin);
  }
  template <class Line, class Int, class Value>
  static WB_INLINE void write(const Line& line, Int k, Value value) {
    line.put(k, line.real(value));
    if (k != 0 && k != kLength - k) line.put(kLength - k, -line.imaginary(value));
  }
};

// Element j joins element 2j with its mirror image. Writing conjugates, as the type IV transforms need.
template <int kLength>
struct OppositePairs {
  template <class Line, class Int>
  static WB_INLINE auto read(const Line& line, Int j) {
    return line.ring().make(line.get(2 * j), line.get(kLength - 1 - 2 * j));
  }
  template <class Line, class Int, class Value>
  static WB_INLINE void write(const Line& line, Int k, Value value) {
    line.put(2 * k, line.real(value));
    line.put(kLength - 1 - 2 * k, -line.imaginary(value));
  }
};

}  // namespace wb
