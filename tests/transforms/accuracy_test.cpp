// Default plans against the reference. The emulator compiles slowly, so it gets fewer and shorter cases than a GPU.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tests/support/blueprints.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/parallel.hpp"
#include "tests/transforms/random_case.hpp"

namespace wingbeat::testing {
namespace {

constexpr std::array kForms{
    "",        "inverse inplace",        "norm=ortho", "inverse norm=forward", "inplace norm=none",
    "inverse", "norm=forward scale=-2.5"};
constexpr std::array kTrigonometric{"dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4", "dht"};

std::vector<Case> cases_of(std::initializer_list<const char*> problems) {
  std::vector<Case> cases;
  for (const char* problem : problems) cases.push_back({problem});
  return cases;
}

// The forms take turns: each problem gets `forms_on_gpu` of them, or one on the emulator.
std::vector<Case> in_forms(const std::vector<std::string>& problems, size_t forms_on_gpu) {
  std::vector<Case> cases;
  for (const std::string& problem : problems) {
    for (size_t form = 0; form < (on_gpu() ? forms_on_gpu : 1); ++form) {
      cases.push_back({fmt::format("{} {}", problem, kForms[cases.size() % kForms.size()])});
    }
  }
  return cases;
}

// The best mapping that uses all of `algorithms`.
Case using_algorithms(const char* problem, const engine::Device& device,
                      std::initializer_list<const char*> algorithms) {
  for (const std::string& mapping : engine::candidate_mappings(engine::parse_problem(problem), device.spec())) {
    const auto used = [&](const char* algorithm) { return mapping.find(algorithm) != std::string::npos; };
    if (std::all_of(algorithms.begin(), algorithms.end(), used)) return {problem, mapping};
  }
  FAIL_CHECK("no candidate for ", std::string(problem), " uses ", std::string(*algorithms.begin()));
  return {problem};
}

}  // namespace

TEST_SUITE("transforms") {
  TEST_CASE("powers of two, with odd batches") {
    std::vector<std::string> problems;
    for (int power = on_gpu() ? 20 : 16; power >= 0; --power) {
      const int batch = (1 << std::max((on_gpu() ? 18 : 11) - power, 0)) + (power > 13 && !on_gpu() ? 0 : 3);
      if (on_gpu() || power % 3 != 2) problems.push_back(fmt::format("fft 2^{} f32 batch={}", power, batch));
      if (on_gpu() || power % 3 == 2) problems.push_back(fmt::format("fft 2^{} f64 batch={}", power, batch));
    }
    expect_correct(in_forms(problems, 2));
  }

  TEST_CASE("batches large enough to fill the card" * doctest::skip(!on_gpu())) {
    expect_correct(cases_of({"fft 2^16 f32 batch=131", "fft 2^16 f32 batch=131 inverse inplace", "fft 2^20 f32 batch=9",
                             "fft 2^15 f64 batch=67 inplace", "fft 2^22 f32 batch=2", "fft 48000 f32 batch=151",
                             "fft 65537 f32 batch=37", "fft 256x256 f32 batch=131 inplace", "rfft 2^16 f32 batch=259",
                             "rfft 1024x1024 f32 batch=9 inverse", "dct2 1024x1024 f32 batch=7",
                             "fft 2^16 f16 batch=131", "fft 1080x1920 f32 batch=2", "fft 1024 f32 batch=8191"}));
  }

  TEST_CASE("mixed radices and primes") {
    expect_correct(in_forms({"fft 30030 f32", "fft 10000 f32 batch=2", "fft 2187 f64 batch=3", "fft 1009 f32 batch=3",
                             "fft 360 f32 batch=37", "fft 343 f32 batch=5", "fft 143 f64 batch=7",
                             "fft 127 f64 batch=9", "fft 17 f32 batch=301", "fft 3 f64 batch=101"},
                            3));
  }

  TEST_CASE("several axes") {
    expect_correct(in_forms({"fft 64x64 f32 batch=3", "fft 16x16x16 f64", "fft 30x48 f32 batch=5", "fft 256x256 f32",
                             "fft 5x67 f64 batch=3", "fft 2x3x2x3x2x3x2x5 f32 batch=2"},
                            3));
  }

  TEST_CASE("real transforms of even and odd lengths") {
    std::vector<Case> cases;
    for (const char* shape : {"2 f32", "9 f64", "400 f32", "1024 f64", "134 f32", "12x20 f32", "6x5x7 f64"}) {
      const bool in_place = cases.size() % 4 == 0;
      cases.push_back({fmt::format("rfft {} batch=19 {}", shape, in_place ? "inplace" : "")});
      cases.push_back({fmt::format("rfft {} batch=19 inverse {}", shape, in_place ? "" : "inplace")});
    }
    expect_correct(cases);
  }

  TEST_CASE("seeded mappings with real factors, right angles and shorter segments") {
    parallel_for(on_gpu() ? 120 : 40, [](size_t seed) {
      const Case drawn = random_real_case(1000 + seed, 0);
      const engine::Plan plan(test_device(), design(drawn.problem, drawn.mapping), engine::Start::starter);
      const Values input = seeded_input(plan.blueprint().problem, seed);
      expect_passed(judge(plan, input, run(plan, input)));
    });
  }

  TEST_CASE("cosine and sine transforms") {
    std::vector<Case> cases;
    for (size_t i = 0; i < kTrigonometric.size(); ++i) {
      const char* const name = kTrigonometric[i];
      cases.push_back({fmt::format("{} {} f32 batch=9 norm=ortho {}", name, 16 << i % 3, i < 4 ? "inverse" : "")});
      cases.push_back(
          {fmt::format("{} {} f64 batch=5 inplace {}", name, i % 2 == 0 ? "15" : "6x9", i < 4 ? "" : "inverse")});
    }
    expect_correct(cases);
  }

  TEST_CASE("pad, centered and layouts") {
    expect_correct(cases_of(
        {"fft 100 f32 batch=3 pad", "fft 5x12 f64 pad inverse", "rfft 6x25 f32 pad", "fft 15 f32 batch=5 centered",
         "fft 7x8 f64 centered inverse inplace", "fft 64 f32 batch=37 istride=37 idist=1 ostride=-1 odist=64",
         "fft 32 f32 batch=3x5 istride=5 idist=200,1 ostride=1 odist=-32,100", "rfft 64 f32 batch=30 idist=16"}));
  }

  TEST_CASE("16-bit types") {
    expect_correct(cases_of({"fft 4096 f16 batch=3", "fft 2^16 f16 inverse", "fft 1000 bf16 batch=3 inplace",
                             "fft 1024 f16 batch=5 compute=f16", "rfft 250 f16 batch=7", "dct2 8x24 bf16 norm=ortho",
                             "fft 256 f32 batch=3 compute=f64"}));
  }

  TEST_CASE("several passes, on a device with little shared memory") {
    expect_correct(cases_of({"fft 2^11 f32 batch=7", "fft 2^12 f64 batch=5 inverse inplace", "fft 2^16 f32",
                             "fft 3000 f32 batch=3 centered", "fft 40x48 f32 batch=3 inplace", "rfft 2^12 f32 batch=3",
                             "rfft 3000 f32 batch=3 inverse", "rfft 2025 f32 batch=2 inplace", "rfft 48x64 f32 inverse",
                             "dct2 2^12 f32", "dst4 2000 f32 batch=2", "dct1 1025 f64", "dht 3000 f32",
                             "fft 3000 f16 batch=3 pad"}),
                   tiny_emulator());
  }

  TEST_CASE("Rader and Bluestein under every kind of operator, and beside each other") {
    const engine::Device& device = *test_device();
    std::vector<Case> cases{using_algorithms("fft 67x83 f32", device, {"rader", "bluestein"})};
    for (const char* problem :
         {"fft 257 f64 batch=3 inverse", "rfft 257 f32 batch=3", "rfft 514 f32 inverse inplace", "dct2 257x6 f32",
          "dst4 257 f64", "dht 257x6 f32", "dct1 258 f32", "fft 257 f16 batch=3"}) {
      for (const char* algorithm : {"rader", "bluestein"})
        cases.push_back(using_algorithms(problem, device, {algorithm}));
    }
    expect_correct(cases);
  }

  TEST_CASE("Bluestein across passes, and Rader as one pass of several") {
    const engine::Device& device = *tiny_emulator();
    std::vector<Case> cases;
    for (const char* problem :
         {"fft 1009 f32 batch=3 inplace", "rfft 2018 f32 batch=2 inverse", "fft 1009x4 f32", "dct3 1009 f64"}) {
      cases.push_back(using_algorithms(problem, device, {"bluestein"}));
    }
    for (const char* problem : {"fft 2368 f32 batch=3", "rfft 4736 f32 inverse"}) {
      cases.push_back(using_algorithms(problem, device, {"rader"}));
    }
    expect_correct(cases, tiny_emulator());
  }

  TEST_CASE("chirps stay exact where the square of an index passes 2^32") {
    expect_correct({using_algorithms("fft 65543 f32", *test_device(), {"bluestein"})});
  }

  TEST_CASE("a seeded sample of random problems") {
    // The long sweep starts from seed 1, so these are other problems.
    const auto sample = [](uint64_t first_seed, size_t count, int64_t most_points) {
      std::vector<Case> cases;
      while (cases.size() < count) cases.push_back(random_case(first_seed + cases.size(), most_points));
      return cases;
    };
    expect_correct(on_gpu() ? sample(1000, 100, 1 << 17) : sample(1000, 12, 1 << 13));
    expect_correct(sample(2000, 12, 1 << 13), tiny_emulator());
  }

  TEST_CASE("pruned problems in several passes") {
    std::vector<Case> cases;
    for (uint64_t seed = 1000; seed < 1006; ++seed) cases.push_back(random_pruned_case(seed, 1 << 13));
    expect_correct(cases, tiny_emulator());
  }
}

}  // namespace wingbeat::testing
