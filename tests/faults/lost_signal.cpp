// A joined kernel whose counters something else overwrites, as a second plan on the same workspace does, must end with
// an error. That ends the CUDA context too, so this is a program of its own. It needs a GPU, and some 20 seconds.
#include <fmt/core.h>

#include "engine/common/clock.hpp"
#include "engine/common/error.hpp"
#include "tests/device/kernels.hpp"
#include "tests/support/devices.hpp"

int main() {
  using namespace wingbeat;
  constexpr int kSkipped = 77;
  if (!testing::on_gpu()) return kSkipped;
  engine::Device& device = *testing::test_device();
  const auto kernel = device.load(testing::kernel_with("await(counters, 1);"), 1, 0);
  const auto start = engine::Clock::now();
  try {
    testing::run_kernel(device, *kernel, 1, {0}, {0});
  } catch (const engine::Error& error) {
    fmt::print("after {:.0f} s: {}\n", engine::seconds_since(start), error.what());
    return error.fault() == engine::Fault::device ? 0 : 1;
  }
  fmt::print("the wait returned without its signal\n");
  return 1;
}
