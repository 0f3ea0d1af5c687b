// The DFT unit over complex numbers, whose roots are constants in the source.
#pragma once

#include "codelets/units/dft.hpp"

namespace wb {

// exp(-2 pi i k / order). `slope` is the smaller part over the larger one.
struct Root {
  double cosine;
  double sine;
  double slope;
};

namespace units {

// `Roots::at(k)` gives the roots of order `Roots::kOrder`, which every kN below divides.
template <class Ring, class Roots>
struct ComplexLeaves {
  using Value = typename Ring::Value;
  using Real = typename Ring::Real;
  const Ring& ring;

  template <int kN>
  static WB_INLINE auto root(int k) {
    return Roots::at(k % kN * (Roots::kOrder / kN));
  }

  template <int kN>
  WB_INLINE Value rotate(Value a, int k) const {
    const auto w = root<kN>(k);
    return ring.add_turned(ring.scale(a, Real(w.cosine)), Real(w.sine), a);
  }

  template <int kN>
  WB_INLINE Value settle(Value a) const {
    return a;
  }

  // Factoring the root's larger part out lets it ride on the butterfly's own additions: six operations, not eight.
  template <int kN>
  WB_INLINE void butterfly(Value& even, Value& odd, int k) const {
    const Value first = even;
    const auto w = root<kN>(k);
    const bool is_flat = 8 * k <= kN || 8 * k >= 3 * kN;
    if constexpr (kIsCounted<Ring>) {  // The same steps, counted in one call.
      if (k == 0 || 4 * k == kN) return ring.butterfly(even, odd, k != 0);
      if (is_flat) return ring.template sheared_butterfly<false>(even, odd, Real(w.slope), Real(w.cosine));
      return ring.template sheared_butterfly<true>(even, odd, Real(-w.slope), Real(w.sine));
    }
    if (k == 0) {
      even = ring.add(first, odd);
      odd = ring.subtract(first, odd);
    } else if (4 * k == kN) {
      even = ring.add_turned(first, -1, odd);
      odd = ring.add_turned(first, 1, odd);
    } else if (is_flat) {
      const Value sheared = ring.add_turned(odd, Real(w.slope), odd);
      even = ring.add_scaled(first, Real(w.cosine), sheared);
      odd = ring.add_scaled(first, Real(-w.cosine), sheared);
    } else {
      const Value sheared = ring.add_turned(odd, Real(-w.slope), odd);
      even = ring.add_turned(first, Real(w.sine), sheared);
      odd = ring.add_turned(first, Real(-w.sine), sheared);
    }
  }

  // Outputs k and N - k share a cosine sum and a sine sum.
  template <int kN>
  WB_INLINE void odd_prime(Value (&x)[kN]) const {
    constexpr int kPairs = kN / 2;
    const Value first = x[0];
    Value sums[kPairs];
    Value differences[kPairs];
    WB_UNROLL
    for (int j = 0; j < kPairs; ++j) {
      sums[j] = ring.add(x[j + 1], x[kN - 1 - j]);
      differences[j] = ring.subtract(x[j + 1], x[kN - 1 - j]);
      x[0] = ring.add(x[0], sums[j]);
    }
    WB_UNROLL
    for (int k = 1; k <= kPairs; ++k) {
      Value cosines = ring.add_scaled(first, Real(root<kN>(k).cosine), sums[0]);
      Value sines = ring.scale(differences[0], Real(root<kN>(k).sine));
      WB_UNROLL
      for (int j = 1; j < kPairs; ++j) {
        const auto w = root<kN>(k * (j + 1));
        cosines = ring.add_scaled(cosines, Real(w.cosine), sums[j]);
        sines = ring.add_scaled(sines, Real(w.sine), differences[j]);
      }
      x[k] = ring.add_turned(cosines, 1, sines);
      x[kN - k] = ring.add_turned(cosines, -1, sines);
    }
  }
};

}  // namespace units

// kSign is the sign of the exponent. The positive one is the same sums read backwards.
template <class Roots, int kSign, class Block, class Value, class Layout>
WB_INLINE void dft(const Block& block, Registers<Value, Layout>& registers) {
  for_each_line(block, registers, [&](const auto&, Value(&line)[Layout::kRadix]) {
    units::transform(units::ComplexLeaves<typename Block::Ring, Roots>{block.ring}, line);
    if constexpr (kSign > 0) {
      WB_UNROLL
      for (int k = 1; k < (Layout::kRadix + 1) / 2; ++k) {
        const Value mirrored = line[Layout::kRadix - k];
        line[Layout::kRadix - k] = line[k];
        line[k] = mirrored;
      }
    }
  });
}

}  // namespace wb
