#include "bench/checksum.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "tests/support/accuracy.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/layout.hpp"
#include "tests/support/reference.hpp"

namespace wingbeat::bench {
namespace {

using engine::Side;
using testing::Layout;

// The checksum's verdict on the reference's own rounded output, after `damage` has had its way with that.
template <class Damage>
double error_after(const std::string& text, const Damage& damage, bool unreduced = false) {
  static const std::array<Checksum, 2> kChecksums{Checksum(testing::test_device()),
                                                  Checksum(testing::test_device(), true)};
  const Checksum& checksum = kChecksums.at(unreduced ? 1 : 0);
  engine::Device& device = *testing::test_device();
  const engine::Problem problem = engine::parse_problem(text);
  const int64_t bytes = testing::scalar_bytes(problem.type);
  const Layout from(problem, Side::input);
  const Layout to(problem, Side::output);
  const int64_t first = std::min(from.lowest, to.lowest);
  std::vector<std::byte> host((std::max(from.end, to.end) - first) * bytes);
  const engine::DeviceMemory memory = device.allocate(host.size());
  std::byte* const origin = memory.get() - first * bytes;
  const auto at = [&](int64_t offset) { return &host[(offset - first) * bytes]; };

  checksum.fill(problem, origin, from.lowest, from.end - from.lowest, nullptr);
  device.synchronise(nullptr);
  device.download(host, memory.get());
  std::vector<double> values(from.scalars());
  from.for_each([&](size_t i, int64_t offset) { values[i] = testing::read_scalar(problem.type, at(offset)); });
  if (engine::is_integer(problem.type)) {
    values = testing::integer_reference(problem, values);
  } else {
    const auto wide = testing::reference(problem, std::vector<long double>(values.begin(), values.end()));
    values.assign(wide.begin(), wide.end());
  }
  damage(values);
  to.for_each([&](size_t i, int64_t offset) { testing::write_scalar(problem.type, at(offset), values[i]); });
  device.upload(memory.get(), host);
  return checksum.error(problem, checksum.expected_output(problem), origin, nullptr);
}

}  // namespace

TEST_SUITE("bench") {
  TEST_CASE("the checksum of a result that was rounded once shows that one rounding") {
    const std::vector<std::pair<std::string, double>> roundings{
        {"fft 2^16 f64 batch=5", 4.7e-17},
        {"rfft 6x10 f32 batch=4x5 istride=-1,7 idist=400,-80 ostride=1,6 odist=-40,200", 2.5e-8},
        {"dct2 100 f16 batch=9", 2.1e-4},
        {"hadamard 96 bf16 batch=30 norm=ortho", 1.7e-3},
        {"fft 100 bf16 batch=9 inverse", 1.7e-3}};
    for (const auto& [problem, rounding] : roundings) {
      const double error = error_after(problem, [](auto&) {});
      CHECK(error / rounding == doctest::Approx(1).epsilon(0.1));
    }
  }

  TEST_CASE("integers are summed exactly, so one wrong bit shows") {
    for (const char* problem : {"subset-zeta 2^16 u32 batch=9", "hadamard 24 u64 batch=5"}) {
      CHECK(error_after(problem, [](auto&) {}) == 0);
      const auto flip = [](auto& values) { values[77] = std::bit_cast<double>(testing::word_in(values[77]) ^ 1); };
      CHECK(error_after(problem, flip) > 0);
    }
  }

  TEST_CASE("an ntt is summed mod p, so one wrong bit shows, and so does a value that is not reduced") {
    const auto adding = [](uint64_t amount) {
      return [amount](auto& values) { values[77] = std::bit_cast<double>(testing::word_in(values[77]) + amount); };
    };
    // These two are long enough for several rows to share a sum.
    CHECK(error_after("ntt 2^16 u32 modulus=4293918721,786433,65537 batch=3x3", adding(0)) == 0);
    CHECK(error_after("ntt 16 u256 field=bls12-381 batch=4500 idist=-17 odist=16", adding(0)) == 0);
    for (const char* problem : {"ntt 64 u64 field=goldilocks batch=9 istride=9 idist=1 ostride=9 odist=1 extend=2",
                                "ntt 8 u256 field=bn254 batch=3"}) {
      CHECK(error_after(problem, adding(0)) == 0);
      CHECK(error_after(problem, adding(1)) > 0);
    }
    CHECK(error_after("ntt 256 u32 field=ml-dsa batch=3", adding(8380417)) > 0);
    for (const char* problem : {"ntt 32 u32 field=babybear batch=3 isigned", "ntt 8 u256 field=bn254 batch=3"}) {
      CHECK(error_after(problem, adding(0), true) == 0);
      CHECK(error_after(problem, adding(1), true) > 0);
    }
  }

  TEST_CASE("the rows of a convolution's sum share a filter and a modulus") {
    CHECK(error_after("convolve 2^16 f32 via=fft filter=3 filters=3 batch=7 mode=full", [](auto&) {}) < 3e-8);
    CHECK(error_after("convolve 2^16 u32 via=ntt modulus=786433,65537 filter=2 filters=3 batch=8", [](auto&) {}) == 0);
  }

  TEST_CASE("one wrong or missing value in the middle of a batch shows") {
    const std::string problem = "fft 2^16 f32 batch=5";
    CHECK(error_after(problem, [](auto& values) { values[values.size() / 2] += 100; }) > 1e-4);
    CHECK(std::isnan(error_after(problem, [](auto& values) { values[values.size() / 2] = NAN; })));
  }
}

}  // namespace wingbeat::bench
