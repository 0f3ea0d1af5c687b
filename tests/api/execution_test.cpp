#include <doctest/doctest.h>

#include <complex>
#include <span>

#include "tests/api/plans.hpp"
#include "tests/api/refusal.hpp"
#include "tests/support/devices.hpp"

namespace wingbeat::testing {
namespace {

using Complex = std::complex<float>;
using Signal = std::vector<Complex>;

const Signal kRamp{0, 1, 2, 3};
const Signal kRampSpectrum{6, {-2, 2}, -2, {-2, -2}};
constexpr size_t kRampBytes = 4 * sizeof(Complex);

}  // namespace

TEST_SUITE_BEGIN("api");

TEST_CASE("plans execute on device memory, by position and by name") {
  const Plan plan = plan_of("fft 4 f32");
  engine::Device& device = *test_device();
  const engine::DeviceMemory memory = device.allocate(3 * kRampBytes + plan.workspace_bytes());
  std::byte* const input = memory.get();
  std::byte* const outputs = input + kRampBytes;
  std::byte* const workspace = outputs + 2 * kRampBytes;
  device.upload(input, std::as_bytes(std::span(kRamp)));

  plan.execute(input, outputs, workspace, plan.workspace_bytes());
  plan.execute({{WINGBEAT_WORKSPACE, workspace, plan.workspace_bytes()},
                {WINGBEAT_OUTPUT, outputs + kRampBytes, kRampBytes},
                {WINGBEAT_INPUT, input, kRampBytes}});
  device.synchronise(nullptr);
  for (const std::byte* output : {outputs, outputs + kRampBytes}) {
    Signal result(4);
    device.download(std::as_writable_bytes(std::span(result)), output);
    CHECK(result == kRampSpectrum);
  }
}

TEST_CASE("host arrays keep their gaps, and may run backwards") {
  const Complex gap{7, 7};
  Signal output(8, gap);
  plan_of("fft 4 f32 istride=-1 ostride=-2").execute_host(Signal(kRamp.rbegin(), kRamp.rend()), output);
  CHECK(output == Signal{kRampSpectrum[3], gap, kRampSpectrum[2], gap, kRampSpectrum[1], gap, kRampSpectrum[0], gap});
}

TEST_CASE("an in-place host array holds both sides") {
  std::vector<float> rows{2, 3, -1, 4, 99, 99, 7, -21, 11, 1, 99, 99};
  plan_of("rfft 4 f32 batch=2 inplace").execute_host(rows, rows);
  const std::vector<float> expected{8, 0, 3, 1, -6, 0, -2, 0, -4, 22, 38, 0};
  for (size_t index = 0; index < rows.size(); ++index) CHECK(std::abs(rows[index] - expected[index]) < 1e-5);
}

TEST_CASE("an empty batch needs no arrays") {
  const Plan plan = plan_of("fft 4 f32 batch=0");
  CHECK(wingbeat_execute(plan.handle(), nullptr, nullptr, nullptr, 0, nullptr) == WINGBEAT_SUCCESS);
  CHECK(wingbeat_execute_host(plan.handle(), nullptr, 0) == WINGBEAT_SUCCESS);
}

TEST_CASE("wrong operands are refused before anything is written") {
  const Plan plan = plan_of("fft 4 f32");
  Signal data = kRamp;
  Signal small(3);
  const Binding input{WINGBEAT_INPUT, kRamp.data(), kRampBytes};
  const Binding output{WINGBEAT_OUTPUT, data.data(), kRampBytes};
  expect_bad_request([&] { plan.execute_host(kRamp, small); }, "output has 24 bytes");
  expect_bad_request([&] { plan.execute_host(data, data); }, "overlap");
  expect_bad_request([&] { plan_of("fft 4 f32 inplace").execute_host(kRamp, data); }, "same pointer");
  expect_bad_request([&] { plan.execute_host({input, output, {WINGBEAT_WORKSPACE, small.data(), 8}}); }, "workspace");
  expect_bad_request([&] { plan.execute({output}); }, "input is NULL or not bound");
  expect_bad_request([&] { plan.execute({input, output, input}); }, "twice");
  expect_bad_request([&] { plan.execute({input, output, {44, nullptr, 0}}); }, "no operand 44");
  CHECK(wingbeat_execute(plan.handle(), nullptr, data.data(), nullptr, 0, nullptr) == WINGBEAT_BAD_REQUEST);
  CHECK(data == kRamp);
}

TEST_CASE("a vector of the wrong kind of number is refused") {
  std::vector<std::complex<double>> wide(4, 1);
  Signal narrow(8);
  expect_bad_request([&] { plan_of("fft 4 f32").execute_host(wide, narrow); }, "takes f32, and a vector holds doubles");
  expect_bad_request([&] { plan_of("fft 4 f32").execute_host(narrow, wide); }, "holds doubles");
  expect_bad_request([&] { plan_of("fft 4 f64").execute_host(wide, narrow); }, "holds floats");
  expect_bad_request([&] { plan_of("fft 4 f16").execute_host(narrow, narrow); },
                     "takes f16, and a vector holds floats");

  const Plan ntt = plan_of("ntt 2 u32 modulus=97");
  std::vector<uint32_t> residues(2);
  expect_bad_request([&] { ntt.execute_host(std::vector<uint64_t>{1, 2}, residues); }, "holds 64-bit integers");
  expect_bad_request([&] { ntt.execute_host(std::vector<int32_t>{1, -2}, residues); }, "add isigned");
}

TEST_CASE("a scalar argument keeps a temporary's value, and follows a variable") {
  const Plan plan(Problem("fft 4 f32", {.load = "value * at.scalar<float>(0) * at.scalar<float>(1)"}),
                  Options().device(test_device_name()));
  Signal output(4);
  float temporary = 2;
  float variable = 1;
  const std::vector<Binding> bindings{{WINGBEAT_INPUT, kRamp.data(), kRampBytes},
                                      {WINGBEAT_OUTPUT, output.data(), kRampBytes},
                                      scalar_argument(0, static_cast<float&&>(temporary)),
                                      scalar_argument(1, variable)};
  temporary = 0;
  variable = 5;
  plan.execute_host(bindings);
  CHECK(output[0] == Complex(60));
}

TEST_CASE("the log callback hears of a plan until it is removed") {
  std::vector<std::string> messages;
  const auto collect = [](void* context, wingbeat_log_level, const char* message) {
    static_cast<std::vector<std::string>*>(context)->emplace_back(message);
  };
  wingbeat::set_log_callback(collect, &messages);
  const std::string mapping = plan_of("fft 4 f32").mapping();
  wingbeat::set_log_callback(nullptr);
  const size_t heard = messages.size();
  REQUIRE(heard > 0);
  expect_mention(messages.back(), mapping);
  plan_of("fft 4 f32");
  CHECK(messages.size() == heard);
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
