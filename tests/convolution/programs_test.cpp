// The command and the polynomial example, as a user runs them.
#include "tests/cli/shell.hpp"
#include "tests/support/sandbox.hpp"

namespace wingbeat::testing {
namespace {

struct FilterShell : Shell {
  FilterShell() { write("shift.npy", npy_bytes("<f8", "(2,)", {0, 1})); }

  void expect_refusal(const std::string& problem, const std::string& filter, const std::string& cause) const {
    expect_failure(fmt::format("wingbeat run '{}' in.npy out.npy --filter {} $ON", problem, filter), 2, cause);
  }
};

}  // namespace

TEST_SUITE_BEGIN("convolution");

TEST_CASE_FIXTURE(FilterShell, "run refuses a filter that does not suit the problem") {
  write("none.npy", npy_bytes("<f8", "(0, 2)", {}));
  write("large.npy", npy_bytes("<f8", "(2, 1)", {1e300, 9}));
  write("half.npy", npy_bytes("<f8", "(1,)", {0.5}));
  expect_failure("wingbeat run 'convolve 4 f64 via=rfft' in.npy out.npy $ON", 2, "--filter");
  expect_refusal("fft 4 f64", "shift.npy", "takes no filter");
  expect_refusal("convolve 4 f64 via=rfft", "absent.npy", "absent.npy");
  expect_refusal("convolve 4 f64 via=rfft", "none.npy", "at least one value");
  expect_refusal("convolve 4 f64 via=rfft FILTER=3", "shift.npy", "has filter=3 filters=1");
  expect_refusal("convolve 4 f64 via=rfft filters=2", "shift.npy", "has filter=2 filters=2");
  expect_refusal("convolve 2x2 f64 via=rfft", "shift.npy", "must end in 2 axes");
  expect_refusal("convolve 4 f32 via=rfft", "large.npy", "in the filter");
  expect_refusal("convolve 4 u32 via=ntt modulus=97", "half.npy", "in the filter");
}

TEST_CASE_FIXTURE(FilterShell, "a recorded convolution is warmed with its preparation, and runs from a frozen cache") {
  const ScopedVariable directory("WINGBEAT_CACHE_DIR", (folder().parent_path() / "cache").c_str());
  const ScopedVariable mode("WINGBEAT_CACHE", nullptr);
  const std::string run = " wingbeat run 'convolve 4 f64 via=hadamard' in.npy out.npy --filter shift.npy $ON";
  CHECK(shell("WINGBEAT_CACHE=frozen WINGBEAT_RECORD=list.txt" + run).status == 1);
  expect_mention(read("list.txt"), "via=hadamard");
  CHECK(read("list.txt").find("prepare") == std::string::npos);
  output_of("wingbeat warm list.txt $ON");
  output_of("WINGBEAT_CACHE=frozen" + run);
  CHECK(read("out.npy") == npy_bytes("<f8", "(4,)", {1, 0, 3, 2}));
  expect_mention(output_of("wingbeat explain 'convolve 4 f64 via=hadamard' $ON"), "prepared filter: 32 bytes");
}

TEST_CASE_FIXTURE(Shell, "the polynomial example wraps with a change of sign") {
  expect_mention(output_of("wingbeat-polynomials --degree 4 1,2,0,3 0,-1,5"), "= 3 - 16 X + 3 X^2 + 10 X^3  mod");
  expect_failure("wingbeat-polynomials 1,x 1", 2, "'x' is not a coefficient");
  expect_failure("wingbeat-polynomials --degree 2 1,2,3 1", 2, "3 coefficients");
  expect_failure("wingbeat-polynomials --modulus 15 1 1", 2, "prime");
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
