// Every kind of convolution against the direct sum.
#include <fmt/core.h>

#include "engine/operators/convolve/definition.hpp"
#include "tests/support/accuracy.hpp"
#include "tests/support/expect.hpp"
#include "tests/transforms/random_case.hpp"

namespace wingbeat::testing {
namespace {

std::vector<Case> convolutions(std::initializer_list<const char*> texts, bool misaligned = false) {
  std::vector<Case> cases;
  for (const char* text : texts) {
    cases.push_back({.problem = fmt::format("convolve {}", text), .misaligned = misaligned, .worst_case = true});
  }
  return cases;
}

}  // namespace

TEST_SUITE("convolution") {
  TEST_CASE("Fourier convolutions, with one filter, one for each channel, and one for each row") {
    expect_correct(convolutions({"64 f32 via=fft batch=5", "6x10 f64 via=fft batch=7 filters=3 correlate inplace",
                                 "31 bf16 via=fft batch=4 filters=4 filter=9 scale=-0.5",
                                 "48 f16 via=rfft batch=6 filters=3 inplace", "3x5x4 f32 via=rfft batch=2 correlate"}));
  }

  TEST_CASE("linear modes, with either operand the larger") {
    expect_correct(convolutions({"20 f32 via=fft filter=7 mode=full correlate batch=3",
                                 "9x10 f64 via=rfft filter=4x3 mode=same batch=2 filters=2",
                                 "5 f32 via=rfft filter=30 mode=valid batch=9",
                                 "30 u32 via=ntt field=babybear filter=8 mode=same correlate batch=2"}));
  }

  TEST_CASE("causal convolutions, and full ones that leave out their ends") {
    expect_correct(convolutions({"12 u32 via=ntt field=babybear filter=20 mode=causal batch=2",
                                 "90 f32 via=rfft filter=9 mode=full skip=8 trim=3 segment=32 correlate"}));
  }

  TEST_CASE("strided and misaligned arrays, whose rows keep their filters in any order of the batch axes") {
    expect_correct(convolutions({"16 f32 via=rfft batch=3x4 filters=5 istride=-12 idist=1,3 ostride=13 odist=1,3",
                                 "12 f64 via=fft filter=5 mode=valid batch=6 idist=2 ostride=-2 odist=17"},
                                true));
  }

  TEST_CASE("products of polynomials are exact") {
    expect_correct(convolutions({"64 u64 via=ntt modulus=576460756061519873 negacyclic batch=3",
                                 "16 u32 via=ntt modulus=97,193 batch=6 filters=3 coset=5 correlate scale=-2",
                                 "4x6 u64 via=ntt field=goldilocks filter=2x6 inplace batch=2",
                                 "3 u256 via=ntt field=bn254 filter=2 mode=full",
                                 "256 u32 via=ntt field=ml-kem batch=3 filters=2", "256 u32 via=ntt field=ml-dsa"}));
  }

  TEST_CASE("XOR, OR and AND convolutions") {
    expect_correct(convolutions({"64 u32 via=hadamard batch=3 filters=2", "4x8 bf16 via=hadamard filter=3x5 batch=9",
                                 "32 u64 via=subset-zeta correlate batch=2", "64 f32 via=subset-zeta batch=20",
                                 "4x16 u32 via=superset-zeta inplace filter=4x5"}));
  }

  TEST_CASE("a short filter goes by overlap-save") {
    const std::vector<Case> cases =
        convolutions({"20000 f32 via=rfft filter=31 mode=same",
                      "21x40 f32 via=fft filter=3x4 segment=8x16 correlate batch=2 filters=2",
                      "100 u32 via=ntt modulus=97 filter=5 mode=full batch=2"});
    for (const Case& one : cases) CHECK(engine::segmentation(engine::parse_problem(one.problem), 0).count > 1);
    expect_correct(cases);
  }

  TEST_CASE("a prime with few twos in p - 1 lends what orders it has") {
    expect_correct(convolutions(
        {"300 u32 via=ntt modulus=487 filter=5 mode=same", "200 u32 via=ntt modulus=97 filter=60 correlate",
         "10 u32 via=ntt modulus=311 filter=8 inplace", "9 u32 via=ntt modulus=1000000007 filter=2 mode=full"}));
  }

  TEST_CASE("seeded convolutions") {
    std::vector<Case> cases;
    for (uint64_t seed = 1; seed <= (on_gpu() ? 100 : 4); ++seed) {
      cases.push_back(random_convolution_case(seed, on_gpu() ? 1 << 16 : 256));
    }
    expect_correct(cases);
  }

  TEST_CASE("a row of NaN leaves the other rows' bits alone") {
    const engine::Plan plan = make_plan(test_device(), "convolve 48 f16 via=rfft batch=6 filters=3 inplace");
    const auto others_with = [&](double first_row) {
      Values input = seeded_input(plan.blueprint().problem, 1);
      std::fill_n(input.begin(), 48, first_row);
      const Values output = run(plan, input);
      return Values(output.begin() + 48, output.end());
    };
    CHECK(same_bits(others_with(NAN), others_with(0)));
  }
}

}  // namespace wingbeat::testing
