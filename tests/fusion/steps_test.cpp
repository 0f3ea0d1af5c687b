// The ready-made steps, stored types and the caller's code, through the public API.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <tuple>

#include "tests/api/plans.hpp"
#include "tests/api/refusal.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/noise.hpp"
#include "tests/support/parallel.hpp"
#include "tests/support/reference.hpp"

namespace wingbeat::testing {
namespace {

template <class Out, class In>
std::vector<Out> result_of(const Plan& plan, const std::vector<In>& input, std::vector<Binding> more = {}) {
  std::vector<Out> output(plan.output_bytes() / sizeof(Out));
  more.insert(more.end(), {bound_to(WINGBEAT_INPUT, input), bound_to(WINGBEAT_OUTPUT, output)});
  plan.execute_host(more);
  return output;
}

std::vector<float> noisy(size_t count) {
  std::vector<float> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<float>(noise(i));
  return values;
}

// From the formats' definitions.
double decoded(const std::string& type, uint8_t code) {
  if (type == "i8") return static_cast<int8_t>(code);
  const int fraction_bits = type == "f8e4m3" ? 3 : 2;
  const int exponent = (code & 0x7f) >> fraction_bits;
  const int fraction = code & ((1 << fraction_bits) - 1);
  double magnitude = std::ldexp(fraction + (exponent > 0 ? 1 << fraction_bits : 0),
                                std::max(exponent, 1) - (type == "f8e4m3" ? 7 : 15) - fraction_bits);
  if (type == "f8e4m3" ? (code & 0x7f) == 0x7f : exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return code > 0x7f ? -magnitude : magnitude;
}

double distance_to_nearest(const std::string& type, double value) {
  double least = INFINITY;
  for (int code = 0; code < 256; ++code) least = std::fmin(least, std::abs(decoded(type, code) - value));
  return least;
}

void check_quantised(const std::string& text, const std::string& type, int64_t group) {
  INFO(text, " ", type, " ", group);
  const Plan plan =
      plan_of(fmt::format("{} quantize={}{}", text, type, group > 0 ? fmt::format(" group={}", group) : ""));
  const std::vector<float> input = noisy(plan.input_bytes() / sizeof(float));
  const std::vector<double> exact = reference<double>(engine::parse_problem(text), {input.begin(), input.end()});
  std::vector<float> scales(plan.problem().scales().bytes / sizeof(float));
  const std::vector<uint8_t> codes = result_of<uint8_t>(plan, input, {bound_to(WINGBEAT_SCALES, scales)});
  const auto layout = plan.problem().output();
  const size_t line = layout.shape.back() * layout.element_bytes;
  const size_t step = group > 0 ? group * layout.element_bytes : line;
  const double largest = type == "i8" ? 127 : type == "f8e4m3" ? 448 : 57344;
  REQUIRE(codes.size() == exact.size());
  size_t number = 0;
  for (size_t first = 0, end = 0; first < codes.size(); first = end) {
    end = first + std::min(step, line - first % line);
    const double scale = scales.at(number++);
    double absmax = 0;
    double excess = 0;
    for (size_t i = first; i < end; ++i) {
      absmax = std::max(absmax, std::abs(exact[i]));
      const double error = std::abs(decoded(type, codes[i]) - exact[i] / scale);
      excess += std::abs(error - distance_to_nearest(type, exact[i] / scale)) * scale;
    }
    CHECK(std::abs(scale * largest - absmax) < 1e-5);
    CHECK(excess < 1e-5);
  }
  CHECK(number == scales.size());
}

void expect_compile_error(const Problem& problem, const Options& options, const std::string& place) {
  try {
    const Plan plan(problem, options);
    FAIL_CHECK("it compiled");
  } catch (const Error& error) {
    CHECK(error.status() == WINGBEAT_COMPILATION_ERROR);
    expect_mention(error.what(), place);
  }
}

}  // namespace

TEST_SUITE("fusion") {
  TEST_CASE("a windowed power spectrogram of 16-bit samples equals the direct sum") {
    constexpr int kFrame = 32;
    constexpr int kHop = 10;
    std::vector<double> hann(kFrame);
    for (int j = 0; j < kFrame; ++j) hann[j] = std::pow(std::sin(std::numbers::pi * j / kFrame), 2);
    std::vector<int16_t> samples(4 * kHop + kFrame);
    for (size_t i = 0; i < samples.size(); ++i) samples[i] = static_cast<int16_t>(noise(i) * 32767);
    const Plan plan = plan_of("rfft 32 f32 batch=5 istride=1 idist=10 itype=i16 scale=0.0001 power", {.window = hann});
    CHECK(plan.problem().input().type_name == "i16");
    CHECK(!plan.problem().output().is_complex);
    const std::vector<float> power = result_of<float>(plan, samples);
    REQUIRE(power.size() == 5 * 17);
    for (int i = 0; i < 5 * 17; ++i) {
      std::complex<double> sum;
      for (int j = 0; j < kFrame; ++j)
        sum += std::polar(1e-4, -2 * std::numbers::pi * j * (i % 17) / kFrame) * hann[j] *
               double(samples[i / 17 * kHop + j]);
      CHECK(power[i] == doctest::Approx(std::norm(sum)).epsilon(1e-5));
    }
  }

  TEST_CASE("a magnitude neither overflows nor vanishes") {
    const std::vector<float> pairs{3, -4, 0x3p100F, 0x4p100F, 0x3p-120F, 0x4p-120F, 0, 0};
    CHECK(result_of<float>(plan_of("fft 1 f32 batch=4 magnitude"), pairs) ==
          std::vector<float>{5, 0x5p100F, 0x5p-120F, 0});
  }

  TEST_CASE("quantising gives each group's scale, and the nearest codes") {
    const std::vector<std::tuple<std::string, std::string, int64_t>> cases{
        {"hadamard 256 f32 batch=5 norm=ortho", "i8", 0},
        {"hadamard 128 f32 batch=3 block=32 norm=ortho", "f8e4m3", 64},
        {"rfft 3x40 f32 batch=2 norm=ortho", "f8e5m2", 8},
        {"fft 96 f32 batch=7 norm=ortho", "i8", 3},
        {"hadamard 768 f32 batch=3 norm=ortho", "i8", 192},
        {"hadamard 2^17 f32 norm=ortho", "i8", 0}};
    parallel_for(cases.size(), [&](size_t i) { std::apply(check_quantised, cases[i]); });
  }

  TEST_CASE("an absmax costs a launch only where no tile holds a group") {
    const auto description = [](const std::string& text) {
      return Plan::preview(Problem(text + " batch=4096 quantize=i8"), Options().architecture("sm_90")).description();
    };
    for (const char* text :
         {"hadamard 4096 bf16", "rfft 1000 f32 group=7", "fft 256x256 f32 group=8", "fft 2^16 f64 group=8"})
      CHECK_MESSAGE(description(text).find("absmax") == std::string::npos, text);
    expect_mention(description("hadamard 2^18 bf16"), "to the groups' absmax");
  }

  TEST_CASE("zeros, tiny values and NaN are quantised, each in its own row") {
    std::vector<float> scales(4);
    const std::vector<int8_t> codes =
        result_of<int8_t>(plan_of("hadamard 2 f32 batch=4 quantize=i8"),
                          std::vector<float>{0, 0, 0x1p-124F, 0, NAN, 1, 3, 1}, {bound_to(WINGBEAT_SCALES, scales)});
    CHECK(scales[0] == 0);
    CHECK(scales[1] * float(codes[2]) == 0x1p-124F);
    CHECK(std::isnan(scales[2]));
    CHECK(scales[3] == doctest::Approx(4.0 / 127));
    CHECK(std::vector{codes[0], codes[1], codes[6]} == std::vector<int8_t>{0, 0, 127});
  }

  TEST_CASE("8-bit floats are read exactly, and written to the nearest, ties to even, saturating") {
    for (const std::string type : {"f8e4m3", "f8e5m2"}) {
      std::vector<uint8_t> codes(256);
      for (int code = 0; code < 256; ++code) codes[code] = code;
      const std::vector<float> read = result_of<float>(plan_of("hadamard 1 f32 batch=256 itype=" + type), codes);
      for (int code = 0; code < 256; ++code)
        CHECK(fmt::format("{}", std::abs(double(read[code]))) == fmt::format("{}", std::abs(decoded(type, code))));
      const uint8_t largest = type == "f8e4m3" ? 0x7e : 0x7b;
      std::vector<float> values{1e30F, -INFINITY, NAN};
      std::vector<uint8_t> expected{largest, static_cast<uint8_t>(largest | 0x80), 0x7f};
      for (uint8_t code = 0; code < largest; ++code) {
        const float middle = (read[code] + read[code + 1]) / 2;
        values.insert(values.end(),
                      {read[code | 0x80], std::nextafter(middle, 0.0F), middle, std::nextafter(middle, 1e9F)});
        for (const int next : {code | 0x80, +code, code + code % 2, code + 1}) expected.push_back(next);
      }
      CHECK(result_of<uint8_t>(plan_of(fmt::format("hadamard 1 f32 batch={} otype={}", values.size(), type)), values) ==
            expected);
    }
  }

  TEST_CASE("integers are written to the nearest, saturating, and a real input is a complex one") {
    const std::vector<float> values{2.5, -3.5, 1e9, -1e9, NAN};
    CHECK(result_of<int16_t>(plan_of("fft 1 f32 batch=5 itype=f32 otype=complex-i16"), values) ==
          std::vector<int16_t>{2, 0, -4, 0, 32767, 0, -32768, 0, 0, 0});
  }

  TEST_CASE("signed integers saturate, unsigned words wrap, and the code's macros are its own") {
    const Attachments code{.load = "#define block 2\n[&] { value *= block; return value; }()",
                           .store = "lrintf(value)"};
    CHECK(result_of<int8_t>(plan_of("hadamard 2 f32 otype=i8", code), std::vector<float>{50, 150}) ==
          std::vector<int8_t>{127, -128});
    CHECK(result_of<int16_t>(plan_of("hadamard 2 u32 itype=i8 otype=i16"), std::vector<int8_t>{-100, 90}) ==
          std::vector<int16_t>{-10, -190});
  }

  TEST_CASE("a group of doubles too small for a float still has a scale") {
    std::vector<float> scales(1);
    result_of<int8_t>(plan_of("hadamard 2 f64 quantize=i8"), std::vector<double>{1e-60, 0},
                      {bound_to(WINGBEAT_SCALES, scales)});
    CHECK(scales[0] == 0x1p-126F);
  }

  TEST_CASE("code gets pointers and scalars at each execution, and can do its own addressing") {
    const Plan plan =
        plan_of("fft 4 f64 itype=none otype=none",
                {.load = "at.pointer<const short>(0)[3 - at.index] * at.scalar<double>(7); // backwards",
                 .store = "void store(complex<double> value, Element at) {\n"
                          "  at.pointer<double>(1)[at.index] = sqrt(norm(value - 1.0)) + at.scalar<int>(0);\n}"});
    const std::vector<int16_t> input{0, 0, 1, 2};
    std::vector<double> output(4);
    const int lift = 100;
    for (const double gain : {1.0, 4.0}) {
      plan.execute_host({bound_to(WINGBEAT_ARRAY_ARGUMENT, input), bound_to(WINGBEAT_ARRAY_ARGUMENT + 1, output),
                         scalar_argument(7, gain), scalar_argument(0, lift)});
      CHECK(output == std::vector{99 + 3 * gain, 100 + std::sqrt((2 * gain - 1) * (2 * gain - 1) + gain * gain),
                                  99 + gain, output[1]});
    }
    expect_bad_request([&] { plan.execute_host({bound_to(WINGBEAT_ARRAY_ARGUMENT, input)}); },
                       "WINGBEAT_ARRAY_ARGUMENT + 1");
    const float narrow = 1;
    expect_bad_request(
        [&] {
          plan.execute_host({bound_to(WINGBEAT_ARRAY_ARGUMENT, input), bound_to(WINGBEAT_ARRAY_ARGUMENT + 1, output),
                             scalar_argument(7, narrow), scalar_argument(0, lift)});
        },
        "at.scalar(7) as 8 bytes");
    expect_bad_request([&] { plan.execute_host({bound_to(WINGBEAT_SCALAR_ARGUMENT, output)}); }, "8 bytes");
    expect_bad_request([&] { plan.execute(nullptr, nullptr, nullptr, 0); }, "WINGBEAT_ARRAY_ARGUMENT + 0");
  }

  TEST_CASE("the compiler tells which arguments code reads, and in what types") {
    const Plan plan =
        plan_of("hadamard 2 f32", {.load = "#if 0\nat.pointer<float>(1)\n#endif\n"
                                           "float load(float value, Element at) {\n"
                                           "  using Gain = double;\n"
                                           "  return value * at.scalar<Gain>(2) + at.scalar<short>(3);\n}"});
    const std::vector<float> input{1, 2};
    const auto result_for = [&](auto gain, auto lift) {
      return result_of<float>(plan, input, {scalar_argument(2, gain), scalar_argument(3, lift)});
    };
    CHECK(result_for(10.0, -1) == std::vector<float>{28, -10});
    expect_bad_request([&] { result_for(10.0F, -1); }, "at.scalar(2) as 8 bytes");
    expect_bad_request([&] { result_for(10.0, int8_t{-1}); }, "at.scalar(3) as 2 bytes");
  }

  TEST_CASE("an ntt takes narrow signed integers, and whatever its load code gives, by value") {
    constexpr uint64_t kGoldilocks = 0xffffffff00000001;
    CHECK(result_of<uint64_t>(plan_of("ntt 2 u64 field=goldilocks itype=i8"), std::vector<int8_t>{-128, 2}) ==
          std::vector<uint64_t>{kGoldilocks - 126, kGoldilocks - 130});
    // 10^15 is 45 modulo 97.
    CHECK(result_of<uint64_t>(plan_of("ntt 2 u64 modulus=97", {.load = "value * 1000000000000000"}),
                              std::vector<uint64_t>{1, 0}) == std::vector<uint64_t>{45, 45});
  }

  TEST_CASE("load code may give an ntt negative, wide and floating values") {
    const auto narrow = [](const char* code) {
      return result_of<uint32_t>(plan_of("ntt 2 u32 modulus=97,193 batch=2", {.load = code}),
                                 std::vector<uint32_t>{0, 1, 0, 1});
    };
    CHECK(narrow("int(value) - 1") == std::vector<uint32_t>{96, 96, 192, 192});
    CHECK(narrow("float(value) - 1") == std::vector<uint32_t>{96, 96, 192, 192});
    // 2^32 is 35 modulo 97, and 108 modulo 193.
    CHECK(narrow("(unsigned long long)value << 32") == std::vector<uint32_t>{35, 62, 108, 85});
    CHECK(narrow("-((long long)value << 32)") == std::vector<uint32_t>{62, 35, 85, 108});

    for (const uint64_t p : {uint64_t{97}, uint64_t{1125899865948161}, uint64_t{0xffffffff00000001}}) {
      const Plan plan = plan_of("ntt 2 u64 itype=i8 modulus=" + std::to_string(p), {.load = "2 * value"});
      CHECK(result_of<uint64_t>(plan, std::vector<int8_t>{-2, 1}) == std::vector<uint64_t>{p - 2, p - 6});
    }
  }

  TEST_CASE("code works on 256-bit residues") {
    const Plan plan = plan_of("ntt 2 u256 field=bn254 otype=u32",
                              {.load = "at.index == 0 ? value : real{{5}}", .store = "value.limb[0]"});
    CHECK(result_of<uint32_t>(plan, std::vector<uint64_t>{7, 0, 0, 0, 1, 2, 3, 0}) == std::vector<uint32_t>{12, 2});
  }

  TEST_CASE("a mistake in code is reported at the caller's own line") {
    const Options emulator = std::move(Options().device("emulator"));
    const Problem function("fft 4 f32", {.store = "\xef\xbb\xbf// one\r\n#include \"codelets/basics.hpp\"\r\nauto "
                                                  "store(complex<real> value, Element) {\r\n  return valeu;\r\n}"});
    expect_compile_error(function, emulator, "<store.cu>:4:");
    expect_compile_error(Problem("fft 4 f32", {.load = "value\n  * gain"}), emulator, "<load.cu>:2:");
    expect_compile_error(Problem("fft 4 f32 otype=f32", {.store = "value"}), emulator, "where a real one is needed");
    expect_compile_error(Problem("fft 4 f32", {.load = "value *= 2;\nvalue + 1"}), emulator, "<load.cu>:1:");
    expect_compile_error(Problem("fft 4 f32", {.load = "at.pointer<float>(10)[0]"}), emulator, "from 0 to 7");
  }

  TEST_CASE("impossible steps are refused, with the cure") {
    const std::vector<std::pair<std::string, std::string>> faults{
        {"fft 8 f32 otype=f32", "add magnitude or power"},
        {"rfft 8 f32 itype=complex-f32", "imaginary"},
        {"fft 8 f32 itype=none", "needs load= code"},
        {"fft 8 f32 itype=f7", "unknown itype="},
        {"fft 8 f32 power magnitude", "not both"},
        {"fft 8 f32 power inplace", "drop inplace"},
        {"fft 8 f32 group=4", "needs quantize= or store="},
        {"fft 8 f32 quantize=u8", "f8e4m3"},
        {"fft 8 f32 quantize=i8 otype=complex-f32", "neither store= nor otype="},
        {"fft 8 f32 quantize=i8 group=0", "group="},
        {"hadamard 8 u32 power", "for floats"},
        {"ntt 8 u256 field=bn254 itype=u32", "itype=none"},
        {"ntt 4 u64 field=goldilocks itype=f32", "whole numbers"},
        {"ntt 4 u64 field=goldilocks itype=u32 isigned", "leave isigned out"},
        {"fft 8 f32 load=absent.cu", "cannot read load=absent.cu"}};
    for (const auto& fault : faults) expect_bad_request([&] { Problem{fault.first}; }, fault.second);
    expect_bad_request([] { Problem("fft 8 f32", {.window = {1, 2}}); }, "needs the input's");
    expect_bad_request([] { Problem("fft 2 f32", {.window = {1, 1e300}}); }, "finite");
    expect_bad_request([] { Problem("hadamard 2 u32", {.window = {1, 0.5}}); }, "whole numbers");
    expect_bad_request([] { Problem("fft 8 f32", {.load = " // nothing"}); }, "is empty");
    expect_bad_request([] { Problem("fft 8 f32 load=a.cu", {.load = "value"}); }, "attached too");
    expect_bad_request([] { result_of<int8_t>(plan_of("hadamard 2 f32 batch=4 quantize=i8"), noisy(8)); }, "scales");
  }
}

}  // namespace wingbeat::testing
