// The DFT of a line in registers, for any radix: radix-2 steps for powers of two, Good's prime-factor map for coprime
// parts and Cooley-Tukey for other prime powers. The arithmetic is left to `Leaves`, where w has order kN:
//
//   butterfly<kN>(even, odd, k)   even + w^k odd and even - w^k odd, in place
//   rotate<kN>(value, k)          w^k value
//   settle<kN>(value)             an output of a DFT of kN points, made fit to enter another
//   odd_prime(line)               a whole DFT
//
// It includes nothing, because the host also runs it, to list a unit's steps for the starter kernels.
#pragma once

namespace wb::units {

// Variables rather than functions, so that host and device compilers both take them as constants.
template <int kN, int kTrial = 2, bool kDivides = kN % kTrial == 0>
inline constexpr int kLeastPrime = kLeastPrime<kN, kTrial + 1>;
template <int kN, int kTrial>
inline constexpr int kLeastPrime<kN, kTrial, true> = kTrial;

template <int kN, int kPrime, bool kDivides = kN % kPrime == 0>
inline constexpr int kPrimePower = 1;
template <int kN, int kPrime>
inline constexpr int kPrimePower<kN, kPrime, true> = kPrime* kPrimePower<kN / kPrime, kPrime>;

template <class Leaves, class Value, int kN>
WB_INLINE void transform(const Leaves& leaves, Value (&x)[kN]);

template <class Leaves, class Value, int kN>
WB_INLINE void halves(const Leaves& leaves, Value (&x)[kN]) {
  constexpr int kHalf = kN / 2;
  Value even[kHalf];
  Value odd[kHalf];
  WB_UNROLL
  for (int j = 0; j < kHalf; ++j) {
    even[j] = x[2 * j];
    odd[j] = x[2 * j + 1];
  }
  transform(leaves, even);
  transform(leaves, odd);
  WB_UNROLL
  for (int k = 0; k < kHalf; ++k) {
    leaves.template butterfly<kN>(even[k], odd[k], k);
    x[k] = even[k];
    x[k + kHalf] = odd[k];
  }
}

// Transforms the columns of `grid`, then its rows.
template <bool kTwiddles, class Leaves, class Value, int kRows, int kColumns>
WB_INLINE void both_ways(const Leaves& leaves, Value (&grid)[kRows][kColumns]) {
  WB_UNROLL
  for (int b = 0; b < kColumns; ++b) {
    Value column[kRows];
    WB_UNROLL
    for (int a = 0; a < kRows; ++a) column[a] = grid[a][b];
    transform(leaves, column);
    WB_UNROLL
    for (int a = 0; a < kRows; ++a) {
      grid[a][b] = kTwiddles && a * b > 0 ? leaves.template rotate<kRows * kColumns>(column[a], a * b)
                                          : leaves.template settle<kRows>(column[a]);
    }
  }
  WB_UNROLL
  for (int a = 0; a < kRows; ++a) transform(leaves, grid[a]);
}

template <int kA, int kB, class Leaves, class Value>
WB_INLINE void coprime(const Leaves& leaves, Value (&x)[kA * kB]) {
  Value grid[kA][kB];
  WB_UNROLL
  for (int j = 0; j < kA * kB; ++j) grid[j / kB][j % kB] = x[(j / kB * kB + j % kB * kA) % (kA * kB)];
  both_ways<false>(leaves, grid);
  WB_UNROLL
  for (int k = 0; k < kA * kB; ++k) x[k] = grid[k % kA][k % kB];
}

template <int kA, int kB, class Leaves, class Value>
WB_INLINE void twiddled(const Leaves& leaves, Value (&x)[kA * kB]) {
  Value grid[kA][kB];
  WB_UNROLL
  for (int j = 0; j < kA * kB; ++j) grid[j / kB][j % kB] = x[j];
  both_ways<true>(leaves, grid);
  WB_UNROLL
  for (int k = 0; k < kA * kB; ++k) x[k] = grid[k % kA][k / kA];
}

template <class Leaves, class Value, int kN>
WB_INLINE void transform(const Leaves& leaves, Value (&x)[kN]) {
  if constexpr (kN > 1) {
    constexpr int kPrime = kLeastPrime<kN>;
    constexpr int kPower = kPrimePower<kN, kPrime>;
    if constexpr (kPower < kN) {
      coprime<kPower, kN / kPower>(leaves, x);
    } else if constexpr (kPrime == 2) {
      halves(leaves, x);
    } else if constexpr (kPrime < kN) {
      twiddled<kPrime, kN / kPrime>(leaves, x);
    } else {
      leaves.odd_prime(x);
    }
  }
}

}  // namespace wb::units
