// The DFT of a line in registers, for any radix: radix-2 steps for powers of two, Good's prime-factor map for coprime
// parts, Cooley-Tukey for other prime powers, and conjugate pairs for odd primes.
#pragma once

#include "codelets/index.hpp"

namespace wb {

// exp(-2 pi i k / order). `slope` is the smaller part over the larger one.
struct Root {
  double cosine;
  double sine;
  double slope;
};

namespace units {

// Variables rather than functions, so that host and device compilers both take them as constants.
template <int kN, int kTrial = 2, bool kDivides = kN % kTrial == 0>
inline constexpr int kLeastPrime = kLeastPrime<kN, kTrial + 1>;
template <int kN, int kTrial>
inline constexpr int kLeastPrime<kN, kTrial, true> = kTrial;

template <int kN, int kPrime, bool kDivides = kN % kPrime == 0>
inline constexpr int kPrimePower = 1;
template <int kN, int kPrime>
inline constexpr int kPrimePower<kN, kPrime, true> = kPrime* kPrimePower<kN / kPrime, kPrime>;

// `Roots::at(k)` gives the roots of order `Roots::kOrder`, which every kN below divides.
template <class Ring, class Roots>
struct Dft {
  using Value = typename Ring::Value;
  using Real = typename Ring::Real;

  template <int kN>
  static WB_INLINE void apply(const Ring& ring, Value (&x)[kN]) {
    if constexpr (kN > 1) {
      constexpr int kPrime = kLeastPrime<kN>;
      constexpr int kPower = kPrimePower<kN, kPrime>;
      if constexpr (kPower < kN) {
        coprime<kPower, kN / kPower>(ring, x);
      } else if constexpr (kPrime == 2) {
        halves(ring, x);
      } else if constexpr (kPrime < kN) {
        twiddled<kPrime, kN / kPrime>(ring, x);
      } else {
        odd_prime(ring, x);
      }
    }
  }

 private:
  template <int kN>
  static WB_INLINE Root root(int k) {
    return Roots::at(k % kN * (Roots::kOrder / kN));
  }

  // Factoring the root's larger part out lets it ride on the butterfly's own additions: six operations, not eight.
  template <int kN>
  static WB_INLINE void halves(const Ring& ring, Value (&x)[kN]) {
    constexpr int kHalf = kN / 2;
    Value even[kHalf];
    Value odd[kHalf];
    WB_UNROLL
    for (int j = 0; j < kHalf; ++j) {
      even[j] = x[2 * j];
      odd[j] = x[2 * j + 1];
    }
    apply(ring, even);
    apply(ring, odd);
    x[0] = ring.add(even[0], odd[0]);
    x[kHalf] = ring.subtract(even[0], odd[0]);
    WB_UNROLL
    for (int k = 1; k < kHalf; ++k) {
      const Root w = root<kN>(k);
      if (8 * k <= kN || 8 * k >= 3 * kN) {
        const Value sheared = ring.add_turned(odd[k], Real(w.slope), odd[k]);
        x[k] = ring.add_scaled(even[k], Real(w.cosine), sheared);
        x[k + kHalf] = ring.add_scaled(even[k], Real(-w.cosine), sheared);
      } else {
        const Value sheared = 4 * k == kN ? odd[k] : ring.add_turned(odd[k], Real(-w.slope), odd[k]);
        x[k] = ring.add_turned(even[k], Real(w.sine), sheared);
        x[k + kHalf] = ring.add_turned(even[k], Real(-w.sine), sheared);
      }
    }
  }

  // Transforms the columns of `grid`, then its rows, with `between(row, column, value)` applied in the middle.
  template <int kRows, int kColumns, class Between>
  static WB_INLINE void both_ways(const Ring& ring, Value (&grid)[kRows][kColumns], Between between) {
    WB_UNROLL
    for (int b = 0; b < kColumns; ++b) {
      Value column[kRows];
      WB_UNROLL
      for (int a = 0; a < kRows; ++a) column[a] = grid[a][b];
      apply(ring, column);
      WB_UNROLL
      for (int a = 0; a < kRows; ++a) grid[a][b] = between(a, b, column[a]);
    }
    WB_UNROLL
    for (int a = 0; a < kRows; ++a) apply(ring, grid[a]);
  }

  template <int kA, int kB>
  static WB_INLINE void coprime(const Ring& ring, Value (&x)[kA * kB]) {
    Value grid[kA][kB];
    WB_UNROLL
    for (int j = 0; j < kA * kB; ++j) grid[j / kB][j % kB] = x[(j / kB * kB + j % kB * kA) % (kA * kB)];
    both_ways(ring, grid, [](int, int, Value value) { return value; });
    WB_UNROLL
    for (int k = 0; k < kA * kB; ++k) x[k] = grid[k % kA][k % kB];
  }

  template <int kA, int kB>
  static WB_INLINE void twiddled(const Ring& ring, Value (&x)[kA * kB]) {
    Value grid[kA][kB];
    WB_UNROLL
    for (int j = 0; j < kA * kB; ++j) grid[j / kB][j % kB] = x[j];
    both_ways(ring, grid, [&](int a, int b, Value value) {
      const Root w = root<kA * kB>(a * b);
      return a * b == 0 ? value : ring.add_turned(ring.scale(value, Real(w.cosine)), Real(w.sine), value);
    });
    WB_UNROLL
    for (int k = 0; k < kA * kB; ++k) x[k] = grid[k % kA][k / kA];
  }

  // Outputs k and N - k share a cosine sum and a sine sum.
  template <int kN>
  static WB_INLINE void odd_prime(const Ring& ring, Value (&x)[kN]) {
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
        const Root w = root<kN>(k * (j + 1));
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
    units::Dft<typename Block::Ring, Roots>::apply(block.ring, line);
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
