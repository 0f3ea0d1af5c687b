// Configurations of the cuButterfly API's two kinds, treated alike.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "cuntt/butterfly_config.hpp"
#include "cuntt/ntt.hpp"
#include "tests/support/checker.hpp"

namespace wingbeat::testing {

using Configuration = std::variant<cuntt::ButterflyConfig, cuntt::PlanConfig>;

// 60 bits, with roots for log_n up to 24.
inline constexpr uint64_t kRoomyModulus = 1152921504556515329ULL;

// Makes the API's plans run on test_device(). Call it before starting threads.
void use_test_device();

// What a plan for an explicit backend other than CuFft would load. It needs no device, and throws engine::Error.
engine::Blueprint preview(Configuration configuration, const engine::DeviceSpec& spec);

struct AnyPlan {
  explicit AnyPlan(const Configuration& configuration);

  Configuration resolved;
  engine::Scalar scalar = engine::Scalar::f32;
  int parts = 1;  // Scalars in an element.
  std::shared_ptr<cuntt::detail::PlanBase> base;
  std::function<void(const std::byte* input, std::byte* output)> execute_async;
};

// Plans, runs on poisoned memory, and holds the result to the API's CPU references. It does not throw.
Outcome check(const Configuration& configuration);

// The same on all cores.
std::vector<Outcome> check_all(const std::vector<Configuration>& configurations);

}  // namespace wingbeat::testing
