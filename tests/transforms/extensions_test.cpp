// Low-degree extensions: extend= by cosets, and interpolate.
#include <fmt/core.h>

#include <array>
#include <set>

#include "tests/support/blueprints.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/mention.hpp"
#include "tests/transforms/random_case.hpp"

namespace wingbeat::testing {
namespace {

std::string as_columns(int width) { return fmt::format("batch={0} istride={0} idist=1 ostride={0} odist=1", width); }

auto early_tables(const Case& request) {
  const auto tables = design(request.problem, request.mapping).schedule.tables;
  const auto kind_of = [](const engine::PlacedTable& placed) { return placed.table.kind; };
  return std::ranges::count(tables, engine::Table::Kind::bins_by_positions, kind_of);
}

TEST_SUITE_BEGIN("transforms");

TEST_CASE("extensions are exact across each kind of boundary") {
  const std::string babybear = "u32 field=babybear coset=31";
  std::vector<Case> cases{
      {fmt::format("ntt 256 {} extend=4 oorder=reversed batch=3", babybear), "[4*4+4*4] columns=4 split=0 threads=32"},
      // The second axis's cosets all read what the first launch wrote.
      {fmt::format("ntt 8x6 {} extend=2 batch=2", babybear), "[6]|[8] threads=32"},
      {fmt::format("ntt 256 {} interpolate extend=2 oorder=reversed {}", babybear, as_columns(37)),
       "convolve([copy*4*4|4*4]) columns=8 threads=32"},
      {"ntt 64 u64 field=goldilocks interpolate coset=7 inplace batch=3", "convolve([8+8]) columns=4 threads=32"},
      {"circle 256 u32 field=m31 interpolate extend=4 batch=2", "convolve([4*4^4*4]) threads=64 cluster=4"}};
  const size_t named = cases.size();  // A random case's default mapping may have no starter.
  for (uint64_t seed = 1001; seed <= (on_gpu() ? 1040 : 1003); ++seed)
    cases.push_back(random_extension_case(seed, on_gpu() ? 1 << 16 : 1 << 9));
  for (Case& each : cases) each.with_starter = true;
  const std::vector<Outcome> outcomes = expect_correct(cases);
  for (size_t i = 0; i < named; ++i) CHECK_MESSAGE(outcomes[i].had_starter, outcomes[i].text());
}

TEST_CASE("an extension's last pass takes its long twiddles early") {
  std::vector<Case> cases{
      {"ntt 2^12 u32 field=babybear coset=31 extend=4 oorder=reversed", "[8+8*4*4*4] columns=16,1 threads=64"},
      {"ntt 5120 u64 field=goldilocks coset=7 extend=3", "[5*2|8*8*8*copy] columns=2,1 threads=64"},
      {"ntt 2^12 u32 field=babybear coset=31 interpolate extend=4 oorder=reversed",
       "convolve([4*8*8|16]) columns=2,16,2 threads=64"}};
  for (Case& each : cases) {
    each.with_starter = true;
    CHECK_MESSAGE(early_tables(each) == 1, each.problem);
  }
  for (const Outcome& outcome : expect_correct(cases)) CHECK_MESSAGE(outcome.had_starter, outcome.text());
}

TEST_CASE("an extension's first stage takes the cosets off tables that would outgrow L2") {
  const Case many_cosets{"ntt 2^13 u64 modulus=576460756061519873 coset=7 scale=-3 extend=64 oorder=reversed",
                         "[4*4|32*8*2] columns=32,2 split=2048 threads=64"};
  CHECK(early_tables(many_cosets) == 2);
  expect_correct({many_cosets});
}

TEST_CASE("a default extension transforms no zeros") {
  for (const char* problem :
       {"ntt 2^16 u32 field=babybear extend=8 oorder=reversed", "circle 2^16 u32 field=m31 extend=8"})
    CHECK(length_of(engine::parse_mapping(design(problem).mapping).formula) == 1 << 16);
}

TEST_CASE("an extension whose cosets lie as rows has their formula") {
  const auto formula = [](const std::string& options) {
    const std::string mapping = design("ntt 2^21 u32 field=koalabear coset=3 oorder=reversed " + options).mapping;
    return to_text(engine::parse_mapping(mapping).formula);
  };
  CHECK(formula("extend=4 batch=32") == formula("batch=128"));
}

TEST_CASE("a new trace width compiles nothing") {
  for (const char* problem :
       {"ntt 2^14 u32 field=babybear interpolate extend=2 coset=31 oorder=reversed", "circle 2^20 u32 field=m31"}) {
    std::set<std::string> sources;
    for (const int width : {16, 37, 128, 2633})
      sources.insert(source_of(design(fmt::format("{} {}", problem, as_columns(width)))));
    CHECK_MESSAGE(sources.size() == 1, problem);
  }
}

TEST_CASE("a kernel for any width has vectors, for the widths and layouts that allow them") {
  const std::string problem = "ntt 16 u32 field=babybear interpolate extend=2 coset=31 oorder=reversed ";
  const std::string mapping = "convolve([4+4]) columns=32 vector=4 threads=32";
  const std::vector<std::pair<std::string, bool>> layouts{{as_columns(44), true},
                                                          {as_columns(38), false},
                                                          {as_columns(37), false},
                                                          {"batch=37 istride=40 idist=1 ostride=40 odist=1", false},
                                                          {"batch=36 istride=40 idist=1 ostride=41 odist=1", false},
                                                          {"batch=36 istride=40 idist=1 ostride=44 odist=1", true}};
  std::vector<Case> cases;
  for (const auto& [layout, has_vectors] : layouts) {
    const engine::Blueprint blueprint = design(problem + layout, mapping);
    const engine::LaunchPlan& form = blueprint.schedule.launches.at(0).form_for(blueprint.sizes.allowed_vector);
    cases.push_back({.problem = problem + layout, .mapping = mapping, .with_starter = true});
    CHECK_MESSAGE((form.longest_vector() > 1) == has_vectors, cases.back().problem);
  }
  cases.push_back({.problem = problem + as_columns(44), .mapping = mapping, .misaligned = true});
  // The workspace holds narrower words than the caller's, so its vectors are the longer.
  const Case wide{.problem = "ntt 64 u64 field=babybear extend=2 " + as_columns(36),
                  .mapping = "[8|8] columns=32 vector=4 threads=32"};
  const engine::Blueprint blueprint = design(wide.problem, wide.mapping);
  CHECK(blueprint.schedule.launches.at(0).form_for(blueprint.sizes.allowed_vector).longest_vector() > 1);
  cases.push_back(wide);
  expect_correct(cases);
}

TEST_CASE("a matrix's strips take turns, across each kind of boundary") {
  const std::string problem =
      "ntt 64 u32 field=babybear extend=2 batch=2x70 istride=70 idist=4480,1 ostride=70 odist=8960,1";
  std::vector<Case> cases{{problem, "[4|4+4] columns=16 threads=32 prefetch=50"},
                          {problem, "[4^4|4] columns=32 threads=32 cluster=2,1"},
                          {"fft 64 f32 inplace " + as_columns(96), "[4+4|4] columns=8 threads=32"}};
  for (Case& each : cases) {
    each.with_starter = true;
    CHECK_MESSAGE(design(each.problem, each.mapping).schedule.launches.at(0).strip_run > 0, each.mapping);
  }
  expect_correct(cases);
}

TEST_CASE("interpolate says why it refuses a problem or a mapping") {
  const std::vector<std::array<const char*, 3>> cases{
      {"ntt 8 u32 field=babybear interpolate inverse", "", "no inverse"},
      {"ntt 8x8 u32 field=babybear interpolate", "", "one axis"},
      {"ntt 8 u32 field=babybear interpolate extend=128", "", "64 at most"},
      {"ntt 257 u64 field=goldilocks interpolate", "", "prime factor over 61"},
      {"ntt 256 u32 field=ml-dsa interpolate", "", "standard"},
      {"ntt 8 u32 field=babybear interpolate extend=2 inplace", "", "one size"},
      {"ntt 8 u32 field=babybear interpolate", "[8] threads=32", "convolve(...)"},
      {"ntt 8 u32 field=babybear interpolate extend=2", "convolve([16]) threads=32", "8 points"}};
  for (const auto& [problem, mapping, cause] : cases) expect_mention(refusal(problem, mapping), cause);
}

TEST_SUITE_END();

}  // namespace
}  // namespace wingbeat::testing
