// Which arithmetic a number-theoretic transform computes in. Each value names a type in codelets/fields.
#pragma once

#include <vector>

#include "engine/plan/mapping.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

// All that a kernel knows of its moduli, so the primes of one class share kernels.
struct Field {
  Arithmetic arithmetic = Arithmetic::shoup;
  Scalar word = Scalar::u64;  // Narrower than the data when the primes allow it.
  int headroom = 1;           // How many times the largest prime fits a word, up to 16. 1 keeps every value reduced.

  // The quotient's low partial products can go when there is room for results up to 4p.
  bool is_rough() const { return arithmetic == Arithmetic::shoup && word == Scalar::u64 && headroom >= 8; }
  int factor_bytes() const { return bytes_of(word) * (arithmetic == Arithmetic::shoup ? 2 : 1); }
};

// Rejects an arithmetic that is not exact for the problem's moduli. Unspecified is the first that suits them.
Field field_for(const Problem& problem, Arithmetic arithmetic);

// Those that are exact for the moduli in their narrowest word, the one with the fewest integer instructions first.
std::vector<Arithmetic> suitable_arithmetics(const Problem& problem);

// What an operation costs on an SM's two integer pipes, in instructions that take one turn. A wide product takes two.
struct PipeWork {
  double multiplier = 0;
  double adder = 0;
};

PipeWork multiplication_work(const Field& field);
// A sum and a difference, with their share of the reductions.
PipeWork butterfly_work(const Field& field);

}  // namespace wingbeat::engine
