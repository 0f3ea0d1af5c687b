#include "tests/support/job_reference.hpp"

#include <utility>

#include "engine/common/error.hpp"
#include "engine/operators/jobs/overlap_add.hpp"
#include "engine/problem/fusion.hpp"
#include "tests/support/layout.hpp"
#include "tests/support/operators.hpp"
#include "tests/support/reference.hpp"

namespace wingbeat::testing {
namespace {

engine::Problem one_way(engine::Problem trip, bool is_back) {
  trip.op = record_of(via(trip));
  trip.fusion = {};
  trip.inverse = trip.inverse != is_back;
  if (!is_back) trip.scale = 1;
  if (is_back && has_residues(trip)) edit_ntt(trip).input_is_signed = false;
  return trip;
}

template <class Real>
std::vector<Real> added_up(const engine::Problem& problem, std::vector<Real> spectra) {
  engine::Problem frame = problem;
  frame.op = record_of(Via::rfft);
  frame.inverse = true;
  frame.axes.erase(frame.axes.begin());
  const std::vector<Real> frames = reference(frame, std::move(spectra));
  const int64_t count = problem.axes[0].length;
  const int64_t length = problem.axes[1].length;
  const int64_t hop = problem.own.get<engine::OverlapAdd>().hop;
  const int64_t kept = Layout(problem, engine::Side::output).scalars_per_transform;
  std::vector<Real> sums(std::ssize(frames) / (count * length) * kept);
  for (int64_t i = 0; i < std::ssize(frames); ++i) {
    const int64_t sample = i / length % count * hop + i % length - (count * hop - kept);
    if (sample >= 0 && sample < kept) sums[i / (count * length) * kept + sample] += frames[i];
  }
  return sums;
}

}  // namespace

bool is_job(const engine::Problem& problem) { return ends_of(problem).between || via(problem) == Via::overlap_add; }

void check_has_reference(const engine::Problem& problem) {
  const auto& code = ends_of(problem).between;
  if (code && (code->text != "value\n" || has_several_fields(problem)))
    engine::reject(
        "only a round trip of one field, whose code is the word value, has a reference: time others by tune");
  if (takes_weights(problem)) engine::reject("a weighted overlap-add has no reference: leave weighted out");
}

template <class Real>
std::vector<Real> job_reference(const engine::Problem& problem, std::vector<Real> values) {
  if (via(problem) == Via::overlap_add) return added_up(problem, std::move(values));
  return reference(one_way(problem, true), reference(one_way(problem, false), std::move(values)));
}

std::vector<double> integer_job_reference(const engine::Problem& problem, std::vector<double> values) {
  return integer_reference(one_way(problem, true), integer_reference(one_way(problem, false), std::move(values)));
}

template std::vector<double> job_reference(const engine::Problem&, std::vector<double>);
template std::vector<long double> job_reference(const engine::Problem&, std::vector<long double>);

}  // namespace wingbeat::testing
