// The prime fields' codelets at the edges of their bounds, which ordinary inputs reach too seldom.
#include <fmt/format.h>

#include <bit>
#include <random>

#include "engine/common/error.hpp"
#include "engine/emit/emit.hpp"
#include "engine/math/prime_field.hpp"
#include "tests/device/kernels.hpp"
#include "tests/support/blueprints.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/modular.hpp"
#include "tests/support/scalars.hpp"

using namespace wingbeat::engine;
using namespace wingbeat::testing;

namespace {

struct LazyClass {
  std::string_view type;
  uint64_t prime;  // The largest of its class that is 1 modulo 96.
  std::string_view arithmetic;
  int headroom;
};

// A word for the residue that is as far from zero as the class lets a stage leave it.
uint64_t least_reduced(const LazyClass& lazy, uint64_t residue, bool is_negative) {
  const uint64_t largest = residue + (lazy.headroom - 1) * lazy.prime;
  if (lazy.arithmetic != "fp64") return largest;
  return std::bit_cast<uint64_t>(double(residue) + double(is_negative ? -4 : 3) * double(lazy.prime));
}

// Runs one stage as if another had come before it.
Outcome check_least_reduced(const LazyClass& lazy, int radix) {
  const std::string problem = fmt::format("ntt {} {} batch=256 coset=5 modulus={}", radix, lazy.type, lazy.prime);
  const std::string mapping = fmt::format("[{}] columns=64 threads=64 arithmetic={}", radix, lazy.arithmetic);
  Blueprint blueprint = make_blueprint(parse_problem(problem), test_device()->spec(), mapping);
  LaunchPlan& launch = blueprint.schedule.launches.at(0);
  StagePlan& stage = launch.passes.at(0).stages.at(0);
  stage.intake = Intake::values;
  stage.reduces_as_it_loads = false;
  blueprint.kernels.at(0).text = emit_kernel(blueprint.schedule, launch);
  const Plan plan(test_device(), blueprint);

  std::mt19937_64 random(radix);
  Values reduced = seeded_input(blueprint.problem, 1);
  Values stored;
  for (double& value : reduced) {
    if (random() % 2 == 0) value = carrying(blueprint.problem.type, random() % 2 * (lazy.prime - 1));
    stored.push_back(carrying(blueprint.problem.type, least_reduced(lazy, word_in(value), random() % 2 == 0)));
  }
  return judge(plan, reduced, run(plan, stored));
}

uint64_t largest_prime_under(int bits) {
  uint64_t candidate = ((uint64_t{1} << bits) - 2) / 96 * 96 + 1;
  while (!is_odd_prime(candidate)) candidate -= 96;
  return candidate;
}

}  // namespace

TEST_SUITE("plan") {
  TEST_CASE("each lazy class takes values at the top of its headroom") {
    const std::vector<LazyClass> classes{
        {"u32", largest_prime_under(28), "shoup", 16}, {"u32", largest_prime_under(30), "montgomery", 4},
        {"u32", largest_prime_under(31), "shoup", 2},  {"u64", largest_prime_under(32), "shoup", 16},
        {"u64", largest_prime_under(50), "fp64", 4},   {"u64", largest_prime_under(60), "shoup", 16},
        {"u64", largest_prime_under(61), "shoup", 8},  {"u64", largest_prime_under(62), "barrett", 4},
        {"u64", largest_prime_under(63), "shoup", 2}};
    for (const LazyClass& lazy : classes) {
      for (const int radix : on_gpu() ? std::vector{32, 24} : std::vector{lazy.headroom == 4 ? 24 : 32}) {
        expect_passed(check_least_reduced(lazy, radix));
      }
    }
  }

  TEST_CASE("carries give the full product, sum and difference") {
    KernelSource source = kernel_with(R"(
      const U64 a = get<U64>(in + 8 * t), b = get<U64>(in + 8 * t + 2);
      const Borrowed<U64> difference = subtract_with_mask(a, b);
      put(out + 8 * t, full_product(a, b));
      put(out + 8 * t + 4, difference.difference);
      put(out + 8 * t + 6, joined(difference.mask, lesser(multiply_high(low(a), low(b)), multiply_low(high(a), high(b), 7))));
    )");
    source.text.insert(0, "#include \"codelets/fields/words.hpp\"\n");
    std::mt19937 random(1);
    std::vector<unsigned> words(size_t{8} * 1024);
    for (unsigned& word : words) word = std::array<unsigned, 4>{0, 1, ~0U, unsigned(random())}.at(random() % 4);
    const std::vector<unsigned> got = run_kernel(*test_device(), *test_device()->load(source, 1024, 0), 1, {0}, words);

    std::vector<unsigned> expected;
    for (size_t at = 0; at < words.size(); at += 8) {
      const uint64_t a = uint64_t{words[at + 1]} << 32 | words[at];
      const uint64_t b = uint64_t{words[at + 3]} << 32 | words[at + 2];
      for (int shift = 0; shift < 128; shift += 32) expected.push_back(unsigned(DoubleWord{a} * b >> shift));
      const auto upper = unsigned(uint64_t{words[at]} * words[at + 2] >> 32);
      expected.insert(expected.end(), {unsigned(a - b), unsigned((a - b) >> 32), a < b ? ~0U : 0U,
                                       std::min(upper, words[at + 1] * words[at + 3] + 7)});
    }
    CHECK(got == expected);
  }

  TEST_CASE("an arithmetic or a step that does not suit the field is refused") {
    using doctest::Contains;
    CHECK(refusal("ntt 8 u64 field=goldilocks", "[8] threads=1 arithmetic=shoup").c_str() == Contains("2^63"));
    CHECK(refusal("ntt 8 u64 field=goldilocks", "[8] threads=1 arithmetic=fp64").c_str() == Contains("2^50"));
    CHECK(refusal("ntt 8 u32 field=babybear", "[8] threads=1 arithmetic=goldilocks").c_str() == Contains("2^64"));
    CHECK(refusal("ntt 8 u256 field=bn254", "[8] threads=1 arithmetic=barrett").c_str() == Contains("montgomery"));
    CHECK(refusal("ntt 8 u32 field=babybear", "[8] threads=1 arithmetic=fast").c_str() == Contains("shoup, mont"));
    CHECK(refusal("fft 8 f32", "[8] threads=1 arithmetic=shoup").c_str() == Contains("ntt alone"));
    CHECK(refusal("ntt 5 u32 field=babybear", "[rader5(2*2)] threads=1").c_str() == Contains("not rader"));
    CHECK(refusal("ntt 5 u32 field=babybear", "[bluestein5(9)] threads=1").c_str() == Contains("divides p - 1"));
    CHECK(refusal("ntt 8 u32 field=babybear", "[2*copy*4] threads=1").c_str() == Contains("opens or closes"));
  }

  TEST_CASE("primes of one class, and any scale, share a kernel, and long transforms keep small tables") {
    const Blueprint first = design("ntt 2^12 u64 batch=64 modulus=576460756061519873 negacyclic");
    const Blueprint second = design("ntt 2^12 u64 batch=64 modulus=1152921504606584833 negacyclic scale=3");
    CHECK(first.kernels.at(0).text == second.kernels.at(0).text);
    CHECK(design("ntt 2^30 u64 field=goldilocks").schedule.table_bytes < 16 << 20);
    CHECK(design("ntt 2^24 u256 field=bn254 oorder=reversed").schedule.table_bytes < 16 << 20);
    CHECK(design("ntt 475571 u64 modulus=1152920469456814081").schedule.table_bytes < 16 << 20);    // 23 * 23 * 29 * 31
    CHECK(design("ntt 13845841 u64 modulus=1145212699232174081").schedule.table_bytes < 16 << 20);  // 61^4
  }
}
