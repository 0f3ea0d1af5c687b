// Round trips with several fields, from C++. The Python tests hold their values to NumPy's.
#include <doctest/doctest.h>

#include "tests/api/plans.hpp"
#include "tests/api/refusal.hpp"

namespace wingbeat::testing {

TEST_SUITE_BEGIN("api");

TEST_CASE("the builder spells extents, round trips and overlap-adds") {
  const Problem pruned(ProblemBuilder(Operator::rfft, {8, 12}, Type::f32).samples({5, 12}).modes({3, 4}).conjugate());
  CHECK(pruned.text() == Problem("rfft 8x12 f32 conjugate samples=5x12 modes=3x4").text());
  CHECK(pruned.input().shape == std::vector<int64_t>{5, 12});
  CHECK(pruned.output().shape == std::vector<int64_t>{3, 4});
  CHECK(Problem(ProblemBuilder(Operator::fft, {8}, Type::f32).bins({3})).text() == "fft 8 f32 bins=3");
  const Problem sums(ProblemBuilder(Operator::overlap_add, {16, 1024}, Type::f32).hop(256).weighted());
  CHECK(sums.text() == "overlap-add 16x1024 f32 hop=256 weighted");
  CHECK(sums.output().shape == std::vector<int64_t>{13, 256});
}

TEST_CASE("each field of a round trip is bound by itself") {
  const std::string text =
      ProblemBuilder(Operator::roundtrip, {4}, Type::f32).via(Operator::hadamard).fields(2, 1).text();
  const Plan plan = plan_of(text, {.between = "in[0] * in[1]"});
  CHECK(plan.problem().input_fields() == 2);
  CHECK(plan.problem().output_fields() == 1);

  // An XOR convolution with an impulse at 1 swaps neighbours.
  const std::vector<float> ramp{1, 2, 3, 4};
  const std::vector<float> impulse{0, 1, 0, 0};
  const std::vector<float> result(4);
  std::vector<Binding> bindings{bound_to(WINGBEAT_INPUT, ramp), bound_to(WINGBEAT_OUTPUT_FIELD, result)};
  expect_bad_request([&] { plan.execute_host(bindings); }, "input field 1");
  bindings.push_back(bound_to(WINGBEAT_INPUT_FIELD + 1, impulse));
  plan.execute_host(bindings);
  CHECK(result == std::vector<float>{2, 1, 4, 3});
  bindings.push_back(bound_to(WINGBEAT_INPUT_FIELD + 2, impulse));
  expect_bad_request([&] { plan.execute_host(bindings); }, "operand 4098");
}

TEST_CASE("fields that fit no tile meet in a pass of their own") {
  const Problem problem("roundtrip 10007 f32 via=fft inverse fields=12,1", {.between = "in[11]"});
  CHECK(Plan::preview(problem, Options().architecture("sm_90")).mapping().find("copy)") != std::string::npos);
}

TEST_CASE("the fields that the code gives overwrite those that it takes") {
  const Problem problem("roundtrip 64x64 f32 via=fft fields=6,1", {.between = "in[5]"});
  const Options options = Options().architecture("sm_90").mapping("convolve([8*8]|[8*8]) threads=64");
  CHECK(Plan::preview(problem, options).workspace_bytes() < 7 * 64 * 64 * 8);
}

TEST_CASE("a prefetch reaches every field, though they are no one stretch of memory") {
  const Problem problem("roundtrip 256 f32 via=fft fields=2,1 batch=1000", {.between = "in[1]"});
  const Options options = Options().architecture("sm_90").mapping("convolve([16*16]) columns=4 threads=64 prefetch=30");
  CHECK(Plan::preview(problem, options).source().find("prefetch_tile<") != std::string::npos);
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
