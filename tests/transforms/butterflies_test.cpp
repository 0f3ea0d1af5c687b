// Hadamard, zeta and structured transforms against their definitions.
#include <fmt/format.h>

#include "engine/problem/options.hpp"
#include "tests/problem/base_files.hpp"
#include "tests/support/accuracy.hpp"
#include "tests/support/blueprints.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/noise.hpp"
#include "tests/support/reference.hpp"
#include "tests/transforms/random_case.hpp"

namespace wingbeat::testing {
namespace {

using engine::parse_problem;

// Transforms a Kronecker product of seeded vectors, which must give the product of their own transforms. The entries
// have three bits, so that the products are exact in every type used here.
void expect_kronecker(const std::string& name, const std::vector<int>& lengths, const std::string& rest) {
  std::vector<long double> input{1};
  std::vector<long double> expected{1};
  const auto extend = [](std::vector<long double>& product, const std::vector<long double>& factor) {
    std::vector<long double> longer;
    for (const long double slow : product) {
      for (const long double fast : factor) longer.push_back(slow * fast);
    }
    product = std::move(longer);
  };
  for (const int length : lengths) {
    std::vector<long double> factor(length);
    for (int i = 0; i < length; ++i) factor[i] = static_cast<int>(scramble(input.size() + i) % 15) - 7;
    extend(input, factor);
    extend(expected, reference(parse_problem(fmt::format("{} {} {}", name, length, rest)), factor));
  }
  const engine::Plan plan = make_plan(test_device(), fmt::format("{} {} {}", name, input.size(), rest));
  const Values output = run(plan, Values(input.begin(), input.end()));
  CHECK_MESSAGE(relative_error(output, expected) <= error_bound(plan.blueprint(), 0), name);
}

std::string source_for(const std::string& problem) { return source_of(design(problem)); }

TEST_SUITE_BEGIN("transforms");

TEST_CASE("each butterfly operator equals its dense definition") {
  expect_correct({{"hadamard 1 f32 batch=40 scale=3"},
                  {"hadamard 32 f32 batch=37"},
                  {"hadamard 16 f64 batch=9 inverse"},
                  {"hadamard 32 f16 batch=9 norm=ortho compute=f16"},
                  {"hadamard 32 u32 batch=9"},
                  {"hadamard 4x8 u64 batch=9 inverse norm=none inplace"},
                  {"hadamard 5x13 f32 batch=3 pad", "", true},
                  {"subset-zeta 32 u32 batch=9"},
                  {"subset-zeta 27 u64 batch=9 inverse pad"},
                  {"subset-zeta 16 f32 batch=9 istride=9 idist=1"},
                  {"superset-zeta 32 u64 batch=9 inplace"},
                  {"superset-zeta 8x4 f64 batch=9 inverse"},
                  {"structured 32 bf16 batch=9 matrices=0.8,0.6,-0.6,0.8"},
                  {"structured 8 f32 batch=9 matrices=1,2,3,4;0,1,1,0;1,1,2,2"},
                  {"structured 2x4 f64 batch=9 matrices=1,2,3,4;0,1,1,0;1,1,0,2 inverse"}});
}

TEST_CASE("hadamard applies its base along the slow index") {
  const BaseFiles files;
  const std::string file = engine::quoted_name(files.save("Own base.npy", unusual_base(20)));
  expect_correct({{"hadamard 3072 bf16 batch=3 norm=ortho"},
                  {"hadamard 5120 f16 batch=3 transposed", "", true},
                  {"hadamard 14336 bf16 batch=2 inverse inplace"},
                  {"hadamard 11008 bf16 batch=2"},
                  {"hadamard 344 f32 batch=3 inverse transposed"},
                  {"hadamard 96 u64 batch=3 base=24"},
                  {"hadamard 12x40 f64 batch=2"},
                  {"hadamard 160 f32 batch=3 base=" + file},
                  {"hadamard 4x72 u32 batch=2 block=24 istride=80,1 idist=330"}});
}

TEST_CASE("round=stage narrows after every stage, lowest bit first") {
  expect_correct({{"hadamard 4096 bf16 round=stage"},
                  {"hadamard 16x32 f16 batch=3 round=stage"},
                  {"subset-zeta 1024 f32 round=stage compute=f64"},
                  {"structured 512 f16 batch=3 round=stage matrices=0.8,0.6,-0.6,0.8"}});
}

TEST_CASE("butterflies stay right across several passes") {
  expect_correct({{"hadamard 2^13 bf16 batch=3"},
                  {"hadamard 6144 f32 batch=2 inplace"},
                  {"hadamard 2^12 f16 round=stage"},
                  {"superset-zeta 2^13 u32 batch=3 inverse"}},
                 tiny_emulator());
}

TEST_CASE("a long Kronecker product maps to the product of its factors' transforms") {
  const int middle = on_gpu() ? 4096 : 64;
  expect_kronecker("hadamard", {24, middle, 32}, "f32");
  expect_kronecker("subset-zeta", {32, middle, 32}, "f64 inverse");
  expect_kronecker("structured", {32, middle, 32}, "f32 matrices=0.8,0.6,-0.6,0.8");
}

TEST_CASE("hadamard 12 of the identity is exactly orthogonal") {
  Values identity(144);
  for (size_t i = 0; i < 12; ++i) identity[13 * i] = 1;
  const Values columns = run(make_plan(test_device(), "hadamard 12 f32 batch=12"), identity);
  for (size_t entry = 0; entry < identity.size(); ++entry) {
    double product = 0;
    for (size_t k = 0; k < 12; ++k) product += columns[12 * k + entry / 12] * columns[12 * k + entry % 12];
    CHECK(product == 12 * identity[entry]);
  }
}

TEST_CASE("the last rows of a hadamard batch are right, and the same on each run") {
  const engine::Plan plan = make_plan(test_device(), "hadamard 64 bf16 batch=8193");
  const Values input = seeded_input(plan.blueprint().problem, 1);
  const Values output = run(plan, input);
  expect_passed(judge(plan, input, output));
  CHECK(same_bits(run(plan, input), output));
}

TEST_CASE("a width with no known base says what to do, and then works in blocks") {
  for (const char* part : {"order 428", "base=", "block=128"}) {
    CHECK_THROWS_WITH(parse_problem("hadamard 13696 bf16"), doctest::Contains(part));
  }
  expect_correct({{"hadamard 13696 bf16 block=128"}});
}

TEST_CASE("an in-place hadamard is right") { expect_correct({{"hadamard 256 f32 inplace"}}); }

TEST_CASE("new matrix entries compile nothing") {
  const std::string source = source_for("structured 8 f32 matrices=0.8,0.6,-0.6,0.8");
  CHECK(!source.empty());
  CHECK(source_for("structured 8 f32 matrices=1,0,0,1") == source);
  CHECK(source_for("structured 8 f32 matrices=1,2,3,4;0,1,1,0;1,1,0,2") ==
        source_for("structured 8 f32 matrices=5,6,7,8;1,0,0,1;2,2,2,2"));
}

TEST_CASE("random butterfly problems match the reference") {
  std::vector<Case> cases;
  for (uint64_t seed = 1001; seed <= (on_gpu() ? 1060 : 1010); ++seed)
    cases.push_back(random_butterfly_case(seed, 1 << 12));
  expect_correct(cases);
}

TEST_SUITE_END();

}  // namespace
}  // namespace wingbeat::testing
