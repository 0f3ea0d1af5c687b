// The base of round trips: a transform, one more step on its last stage's registers, and the opposite transform.
// `join_halves` makes the graph. In roundtrip that step is the caller's code, and in convolve the product by a filter.
#pragma once

#include <algorithm>
#include <array>

#include "engine/common/error.hpp"
#include "engine/operators/transform.hpp"

namespace wingbeat::engine {

// One name has a record for each transform that it can go by, and that transform answers for the arithmetic.
class ThereAndBack : public Transform {
 public:
  ThereAndBack(const OperatorFacts& given, const Transform& via) : Transform(given), via_(via) {}

  const Transform& inner() const override { return via_; }
  std::string_view inner_name() const override { return via_.facts.name; }

  std::string trailing_text(const Problem& problem) const override { return via_.trailing_text(problem); }
  void check_batch(const Problem& problem) const override { via_.check_batch(problem); }
  bool rows_differ(const Problem& problem) const override { return via_.rows_differ(problem); }
  std::string take_key(Problem& problem) const override { return via_.take_key(problem); }
  void write_tables(const Problem& problem, const Schedule& schedule, std::byte* to) const override {
    via_.write_tables(problem, schedule, to);
  }
  void add_axis(Line& line) const override { via_.add_axis(line); }

 protected:
  // The record whose transform via= names.
  template <class Record, size_t kCount>
  const Operator& variant_by_via(const std::array<Record, kCount>& variants, const Options& options) const {
    std::array<std::string_view, kCount> names;
    std::ranges::transform(variants, names.begin(), &Record::inner_name);
    if (!options.contains("via"))
      reject("{} needs via=, the transform to go by: one of {}", facts.name, fmt::join(names, ", "));
    return variants.at(place_of_name(options.at("via"), "via=", names));
  }

  const Formula& way_there(const Formula& formula) const {
    if (formula.size() != 1 || formula[0].kind != Node::Kind::mirror)
      reject("the formula of {} is its first transform's, in convolve(...)", facts.name);
    return formula[0].inner;
  }

  const Transform& via_;
};

}  // namespace wingbeat::engine
