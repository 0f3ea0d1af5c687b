// Number-theoretic transforms against their definitions. Only a GPU runs all of ntt_cases() here.
#include <fmt/core.h>

#include "tests/support/accuracy.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/ntt_answers.hpp"
#include "tests/transforms/ntt_cases.hpp"
#include "tests/transforms/random_case.hpp"

namespace wingbeat::testing {
namespace {

std::vector<Case> at_worst(std::vector<Case> cases) {
  for (Case& one : cases) one.worst_case = true;
  return cases;
}

TEST_SUITE_BEGIN("transforms");

TEST_CASE("ntt agrees with other ecosystems' values") {
  parallel_for(kNttAnswers.size(), [](size_t i) {
    const NttAnswer& answer = kNttAnswers[i];
    CHECK_MESSAGE(answer.is_in(run(make_plan(test_device(), answer.problem), answer.input())), answer.problem);
  });
}

TEST_CASE("ntt is exact on extreme operands at each class's largest prime") {
  std::vector<Case> cases;
  for (const auto& [bits, modulus] : kClassPrimes) {
    if (bits > 64) continue;
    cases.push_back({fmt::format("ntt 128 u{} modulus={} negacyclic batch=5", bits <= 32 ? 32 : 64, modulus),
                     "[16*8] columns=2 threads=32"});
  }
  expect_correct(at_worst(cases));
}

TEST_CASE("small signed values mean themselves") {
  const auto minus = [](uint64_t size) { return 0 - size; };
  const Values output = run(make_plan(test_device(), "ntt 4 u32 modulus=17 root=4 isigned"),
                            carried({minus(2), minus(1), 0, 1}, engine::Scalar::u32));
  CHECK(same_bits(output, carried({15, 7, 15, 6})));
}

// Every check of an ntt has words that are no residues. These add signed ones, and each way that words are reduced.
TEST_CASE("every arithmetic takes any word modulo p, signed or not") {
  std::vector<Case> cases;
  const std::vector<std::array<const char*, 2>> rings{{"u32 modulus=17", "shoup"},
                                                      {"u32 field=babybear", "barrett"},
                                                      {"u32 modulus=4293918721", "montgomery"},
                                                      {"u64 modulus=17,2013265921,97", "shoup"},
                                                      {"u64 modulus=4293918721", "montgomery"},
                                                      {"u64 modulus=1125899865948161,17,97", "fp64"},
                                                      {"u64 modulus=576460756061519873", "shoup"},
                                                      {"u64 field=goldilocks", "goldilocks"}};
  cases.reserve(cases.size() + rings.size());
  for (const auto& [ring, arithmetic] : rings) {
    cases.push_back({fmt::format("ntt 8 {} batch=150 negacyclic isigned", ring),
                     fmt::format("[4*2] columns=16 threads=32 arithmetic={}", arithmetic)});
  }
  cases.push_back(
      {"ntt 16 u256 modulus=97,21888242871839275222246405745257275088548364400416034343698204186575808495617 "
       "batch=16"});
  cases.push_back({"convolve 16 u64 via=ntt modulus=97,17 batch=4 filters=3 fsigned"});
  expect_correct(cases);
}

TEST_CASE("Goldilocks units that shift are exact on extreme operands, under any root") {
  expect_correct(at_worst({{"ntt 256 u64 field=goldilocks batch=3", "[32*8] threads=32"},
                           {"ntt 512 u64 field=goldilocks-plonky2 inverse iorder=reversed", "[16*32] threads=32"},
                           {"ntt 32 u64 modulus=18446744069414584321 root=smallest batch=9", "[32] threads=32"}}));
  // Each output of one unit in turn gets the largest sum that a limb can.
  const engine::Plan plan = make_plan(test_device(), "ntt 32 u64 field=goldilocks batch=32", "[32] threads=32");
  Values input;
  for (uint64_t row = 0; row < 32; ++row) {
    for (uint64_t j = 0; j < 32; ++j)
      input.push_back(carrying(engine::Scalar::u64, (row * j + row / 2) % 32 < 16 ? 0xfffffffeffffffff : 0));
  }
  expect_passed(judge(plan, input, run(plan, input)));
}

TEST_CASE("ntt keeps its orders and options across each kind of boundary") {
  expect_correct(at_worst(
      {{"ntt 256 u32 field=ml-kem batch=5"},
       {"ntt 256 u32 field=ml-dsa batch=5 inverse inplace", "", true},
       {"ntt 256 u64 modulus=576460756061519873,12289,65537 negacyclic oorder=reversed batch=2x3 inplace",
        "[4*4+4*4] columns=8 threads=32 split=0"},
       {"ntt 64 u32 field=babybear extend=4 coset=31 iorder=reversed batch=3 istride=3 idist=1 ostride=3 odist=1",
        "[4*4|4*4] columns=8 threads=32"},
       {"ntt 50 u256 field=bls12-381 pad inverse iorder=reversed scale=-2 batch=3", "[4*4+4] columns=4 threads=32",
        true},
       {"ntt 771 u64 field=goldilocks batch=2"},
       {"ntt 12x10 u32 field=babybear inverse negacyclic batch=3"}}));
}

TEST_CASE("the checker fails an ntt that is wrong in one limb, or under another root") {
  const engine::Plan plan = make_plan(test_device(), "ntt 64 u256 field=bn254");
  const Values input = seeded_input(plan.blueprint().problem, 1);
  Values output = run(plan, input);
  expect_passed(judge(plan, input, output));
  output.back() = carrying(engine::Scalar::u64, word_in(output.back()) ^ 1);
  CHECK(judge(plan, input, output).error == 1);
  CHECK(!judge(plan, input, run(make_plan(test_device(), "ntt 64 u256 field=bn254-halo2"), input)).passed());
}

TEST_CASE("the ntt sweep's cases and random ones match the reference") {
  std::vector<Case> cases = on_gpu() ? ntt_cases() : std::vector<Case>{};
  for (uint64_t seed = 1001; seed <= (on_gpu() ? 1040 : 1005); ++seed) cases.push_back(random_ntt_case(seed, 1 << 10));
  expect_correct(cases);
}

TEST_SUITE_END();

}  // namespace
}  // namespace wingbeat::testing
