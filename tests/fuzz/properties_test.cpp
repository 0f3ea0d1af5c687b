// The fuzzer's targets, on its seeds and on a few seeded mutations of them.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>

#include "engine/problem/operator.hpp"
#include "tests/fuzz/rules.hpp"
#include "tests/fuzz/targets.hpp"

namespace wingbeat::fuzz {
namespace {

bool is_accepted(const Target& target, const Workbench& bench, const std::string& input) {
  try {
    return target.run(bench, input);
  } catch (const std::exception& error) {
    FAIL_CHECK(std::string(target.name), ": ", std::string(error.what()), ", for: ", input);
    return false;
  }
}

TEST_SUITE("fuzz") {
  TEST_CASE_FIXTURE(Workbench, "every parser takes its seeds, and keeps its rules when they are mutated") {
    const std::map<const Target*, int> slower{{&kPlanner, 150}, {&kTuning, 300}};
    for (const Target* const target : kTargets) {
      INFO(std::string(target->name));
      const Seeds seeds = target->seeds(*this);
      for (const std::string& seed : seeds) {
        const bool is_too_large = target == &kPlanner && std::ranges::count(oversized_problems(), seed) > 0;
        CHECK_MESSAGE(is_accepted(*target, *this, seed) != is_too_large, seed);
      }
      std::mt19937_64 random(1);
      const int tries = slower.contains(target) ? slower.at(target) : 3000;
      int accepted = 0;
      for (int i = 0; i < tries; ++i)
        accepted += is_accepted(*target, *this, mutated(seeds[i % seeds.size()], seeds, random)) ? 1 : 0;
      // Otherwise the mutations would be testing only one of the two ways out.
      CHECK(accepted > tries / 50);
      CHECK(accepted < tries - tries / 50);
    }
  }

  TEST_CASE("the seeds use every operator, and each of its options") {
    for (const engine::Operator* const op : engine::all_operators()) {
      const auto has_operator = [&](const std::string& seed) { return engine::words_of(seed)[0] == name_of(op); };
      CHECK_MESSAGE(std::ranges::any_of(legal_problems(), has_operator), std::string(name_of(op)));
      for (const engine::Option& option : op->options()) {
        const auto has_option = [&](const std::string& seed) { return engine::names_option(seed, option.name); };
        CHECK_MESSAGE(std::ranges::any_of(legal_problems(), has_option), std::string(option.name));
      }
    }
  }

  TEST_CASE_FIXTURE(Workbench, "a mapping with no threads is refused") {
    CHECK(!is_accepted(kMapping, *this, "fft 64 f32 @ [64] threads=0"));
  }
}

}  // namespace
}  // namespace wingbeat::fuzz
