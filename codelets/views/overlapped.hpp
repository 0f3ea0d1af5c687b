// Frames that lie one after another, seen as the signal that they add up to.
#pragma once

#include "codelets/ends/library.hpp"
#include "codelets/views/view.hpp"

namespace wb {

// Frames of `length` start `hop` apart. Element 0 is the first that has all its terms. Only ever read. The terms are
// added in the order of their frames, so the sum is the same on every run.
struct Overlapped {
  unsigned length;
  unsigned hop;
  bool is_weighted;  // By array argument 0. The sum is then divided by that of the weights' squares.

  template <class Line, class Int>
  WB_INLINE auto read(const Line& line, Int j) const {
    using Real = typename Line::Real;
    const unsigned terms = (length + hop - 1) / hop;
    const unsigned within = static_cast<unsigned>(j) % hop;
    // Opaque, so that each term's address is one of these two plus a constant.
    const long long first = opaque(static_cast<unsigned>(j) / hop * length + within);
    const Real* const weights = static_cast<const Real*>(line.cursor.block.arguments.pointers[0]) + opaque(within);
    Real sum = 0;
    Real envelope = 0;
    WB_UNROLL_BY_16
    for (unsigned term = 0; term < terms; ++term) {
      const unsigned later = (terms - 1 - term) * hop;
      if (length % hop != 0 && within + later >= length) continue;
      const Real weight = is_weighted ? weights[later] : Real(1);
      sum = fma(weight, line.get(first + (term * length + later)), sum);
      envelope = fma(weight, weight, envelope);
    }
    return is_weighted ? sum * reciprocal(envelope) : sum;
  }

 private:
  // A division branches, and then each element's loads would wait for the one before.
  static WB_INLINE float reciprocal(float x) { return normal_reciprocal(x); }
  static WB_INLINE double reciprocal(double x) { return 1 / x; }
};

}  // namespace wb
