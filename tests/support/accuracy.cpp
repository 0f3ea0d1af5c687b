#include "tests/support/accuracy.hpp"

#include <cstring>

namespace wingbeat::testing {

bool same_bits(const std::vector<double>& a, const std::vector<double>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

double error_bound(const engine::Problem& problem, std::string_view mapping, double rounding_error) {
  using engine::Scalar;
  if (problem.compute == Scalar::f16) return 4e-3;
  const auto uses = [&](std::string_view algorithm) { return mapping.find(algorithm) != std::string_view::npos; };
  const bool all_double = problem.type == Scalar::f64 && problem.compute == Scalar::f64;
  const double arithmetic = (all_double ? 7e-16 : 3.5e-7) * (uses("bluestein") || uses("rader") ? 2 : 1);
  // Intermediates stay in f32, so a 16-bit result is rounded once however many passes there are. A result that
  // overflows its type has no finite rounding error, and must not be excused by that.
  return arithmetic + (std::isfinite(rounding_error) ? 1.5 * rounding_error : 0);
}

}  // namespace wingbeat::testing
