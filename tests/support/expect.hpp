// The checker's verdicts as doctest assertions.
#pragma once

#include <doctest/doctest.h>

#include "tests/support/checker.hpp"
#include "tests/support/devices.hpp"

namespace wingbeat::testing {

inline void expect_passed(const Outcome& outcome) { CHECK_MESSAGE(outcome.passed(), outcome.text()); }

// Returns the outcomes, whose mappings tell which algorithms the cases reached.
inline std::vector<Outcome> expect_correct(const std::vector<Case>& cases,
                                           const std::shared_ptr<engine::Device>& device = test_device()) {
  REQUIRE(!cases.empty());
  std::vector<Outcome> outcomes = check_all(device, cases);
  for (const Outcome& outcome : outcomes) expect_passed(outcome);
  return outcomes;
}

}  // namespace wingbeat::testing
