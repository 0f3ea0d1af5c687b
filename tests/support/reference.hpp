// Every problem's answer, one axis at a time, from FFTW, butterfly_reference.hpp or ntt_reference.hpp. It shares no
// code with the engine.
#pragma once

#include <vector>

#include "engine/problem/problem.hpp"

namespace wingbeat::testing {

// Transforms however many inputs `values` holds. Both sides are in Layout's packed order. Real is double or long
// double. A convolution gets its seeded_filters(). Safe to call from many threads.
template <class Real>
std::vector<Real> reference(const engine::Problem& problem, std::vector<Real> values);

// The same for integers, which are carried as scalars.hpp says.
std::vector<double> integer_reference(const engine::Problem& problem, std::vector<double> values);

// The norm's factor times the problem's scale.
long double reference_scale(const engine::Problem& problem);

// Calls `work` with a zero of the type that is wide enough to judge `type`.
template <class Work>
auto with_wider_type(engine::Scalar type, const Work& work) {
  return type == engine::Scalar::f64 ? work(0.0L) : work(0.0);
}

}  // namespace wingbeat::testing
