// Round trips and overlap-adds, from the references of their transforms. Code cannot be run here, so a round trip must
// have one field and change nothing between its halves. tests/python holds the others to NumPy.
#pragma once

#include <vector>

#include "engine/problem/problem.hpp"

namespace wingbeat::testing {

bool is_job(const engine::Problem& problem);

// Throws for a job that needs the caller's code or weights.
void check_has_reference(const engine::Problem& problem);

template <class Real>
std::vector<Real> job_reference(const engine::Problem& problem, std::vector<Real> values);
std::vector<double> integer_job_reference(const engine::Problem& problem, std::vector<double> values);

}  // namespace wingbeat::testing
