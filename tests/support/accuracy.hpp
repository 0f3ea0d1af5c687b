// How wrong a result is, and how wrong it may be.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "engine/runtime/blueprint.hpp"
#include "tests/support/parallel.hpp"
#include "tests/support/scalars.hpp"

namespace wingbeat::testing {

// Relative L2 distance of `actual(i)` from `expected[i]`. Any NaN makes it NaN, so test it with `error <= bound`.
template <class Real, class Actual>
double relative_error_of(const Actual& actual, const std::vector<Real>& expected) {
  struct Squares {
    Real difference = 0;
    Real size = 0;
  };
  std::vector<Squares> chunks(expected.size() / kChunk + 1);
  parallel_chunks(expected.size(), [&](size_t first, size_t end) {
    Squares sum;
    for (size_t i = first; i < end; ++i) {
      const Real difference = actual(i) - expected[i];
      sum.difference += difference * difference;
      sum.size += expected[i] * expected[i];
    }
    chunks[first / kChunk] = sum;
  });
  Squares total;
  for (const Squares& sum : chunks) total = {total.difference + sum.difference, total.size + sum.size};
  return total.difference == 0 ? 0 : static_cast<double>(std::sqrt(total.difference / total.size));
}

template <class Real>
double relative_error(const std::vector<double>& actual, const std::vector<Real>& expected) {
  if (actual.size() != expected.size()) return NAN;
  return relative_error_of([&](size_t i) { return actual[i]; }, expected);
}

bool same_bits(const std::vector<double>& a, const std::vector<double>& b);

// The error of rounding `exact * scale` once to a 16-bit type. Zero for the wider types, whose bounds are fixed.
template <class Real>
double rounding_error(engine::Scalar type, const std::vector<Real>& exact, double scale = 1) {
  if (engine::bytes_of(type) > 2) return 0;
  return relative_error_of([&](size_t i) { return rounded(type, static_cast<double>(exact[i]) * scale) / scale; },
                           exact);
}

// The largest relative error of one rounding to a float type.
double unit_roundoff(engine::Scalar type);

// The documented bound on input uniform in [-1, 1), against the exact result.
double error_bound(const engine::Blueprint& blueprint, double rounding_error);

}  // namespace wingbeat::testing
