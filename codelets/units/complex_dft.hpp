// The DFT unit over complex numbers, whose roots are constants in the source.
#pragma once

#include "codelets/index.hpp"
#include "codelets/units/dft.hpp"

namespace wb {

// exp(-2 pi i k / order). `slope` is the smaller part over the larger one.
struct Root {
  double cosine;
  double sine;
  double slope;
};

namespace units {

template <class Ring, class Value, class Root>
WB_INLINE Value rotated(const Ring& ring, Value a, const Root& w) {
  using Real = typename Ring::Real;
  return ring.add_turned(ring.scale(a, Real(w.cosine)), Real(w.sine), a);
}

// w is root k of order n. Factoring its larger part out lets it ride on the butterfly's own additions: six operations,
// not eight.
template <class Ring, class Value, class Root>
WB_INLINE void complex_butterfly(const Ring& ring, Value& even, Value& odd, int k, int n, const Root& w) {
  using Real = typename Ring::Real;
  const Value first = even;
  const bool is_flat = 8 * k <= n || 8 * k >= 3 * n;
  if constexpr (kIsCounted<Ring>) {  // The same steps, counted in one call.
    if (k == 0 || 4 * k == n) return ring.butterfly(even, odd, k != 0);
    if (is_flat) return ring.template sheared_butterfly<false>(even, odd, Real(w.slope), Real(w.cosine));
    return ring.template sheared_butterfly<true>(even, odd, Real(-w.slope), Real(w.sine));
  }
  if (k == 0) {
    even = ring.add(first, odd);
    odd = ring.subtract(first, odd);
  } else if (4 * k == n) {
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

// Outputs k and n - k share a cosine sum and a sine sum. `sums` and `differences` are room for n / 2 values each.
template <class Ring, class Line, class Value, class RootOf>
WB_INLINE void odd_prime_dft(const Ring& ring, Line& x, int n, Value* sums, Value* differences, RootOf root) {
  using Real = typename Ring::Real;
  const int pairs = n / 2;
  const Value first = x[0];
  WB_UNROLL
  for (int j = 0; j < pairs; ++j) {
    sums[j] = ring.add(x[j + 1], x[n - 1 - j]);
    differences[j] = ring.subtract(x[j + 1], x[n - 1 - j]);
    x[0] = ring.add(x[0], sums[j]);
  }
  WB_UNROLL
  for (int k = 1; k <= pairs; ++k) {
    Value cosines = ring.add_scaled(first, Real(root(k).cosine), sums[0]);
    Value sines = ring.scale(differences[0], Real(root(k).sine));
    WB_UNROLL
    for (int j = 1; j < pairs; ++j) {
      const auto w = root(k * (j + 1));
      cosines = ring.add_scaled(cosines, Real(w.cosine), sums[j]);
      sines = ring.add_scaled(sines, Real(w.sine), differences[j]);
    }
    x[k] = ring.add_turned(cosines, 1, sines);
    x[n - k] = ring.add_turned(cosines, -1, sines);
  }
}

// `Roots::at(k)` gives the roots of order `Roots::kOrder`, which every kN below divides.
template <class Ring, class Roots>
struct ComplexLeaves {
  using Value = typename Ring::Value;

  const Ring& ring;

  template <int kN>
  static WB_INLINE auto root(int k) {
    return Roots::at(k % kN * (Roots::kOrder / kN));
  }
  template <int kN>
  WB_INLINE Value rotate(Value a, int k) const {
    return rotated(ring, a, root<kN>(k));
  }
  template <int kN>
  WB_INLINE Value settle(Value a) const {
    return a;
  }
  template <int kN>
  WB_INLINE void butterfly(Value& even, Value& odd, int k) const {
    complex_butterfly(ring, even, odd, k, kN, root<kN>(k));
  }
  template <int kN>
  WB_INLINE void odd_prime(Value (&x)[kN]) const {
    Value sums[kN / 2];
    Value differences[kN / 2];
    odd_prime_dft(ring, x, kN, sums, differences, [](int k) { return root<kN>(k); });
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
