// Runs configurations of the cuButterfly API against its CPU references, on all cores.
#include <fmt/core.h>

#include <map>
#include <stdexcept>

#include "engine/device/cuda/nvrtc.hpp"
#include "engine/math/natural.hpp"
#include "tests/cuntt/support/variations.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/parallel.hpp"

namespace {

using namespace wingbeat::testing;

constexpr const char* kUsage =
    "usage: wingbeat-cuntt-sweep run|compile fields|cufftdx\n"
    "       wingbeat-cuntt-sweep run|compile COUNT [SEED [MOST_LOG_N]]\n"
    "run uses the GPU, or else the emulator. compile only fills the cache for the same architecture.";

uint64_t number(const std::vector<std::string>& words, size_t index, uint64_t usual) {
  if (index >= words.size()) return usual;
  const auto value = wingbeat::engine::parse_natural(words[index]);
  if (!value || value->bits() == 0 || value->bits() > 31) throw std::invalid_argument(kUsage);
  return value->limbs[0];
}

std::vector<Configuration> configurations_for(const std::vector<std::string>& words) {
  if (words[1] == "cufftdx") return cufftdx_configurations();
  std::vector<Configuration> configurations;
  if (words[1] == "fields") {
    for (const Variation& variation : field_variations()) configurations.push_back(variation.after);
    return configurations;
  }
  std::vector<std::string> refusals;
  configurations = legal_configurations(number(words, 1, 0), number(words, 2, 1), number(words, 3, on_gpu() ? 20 : 12),
                                        test_device()->spec(), refusals);
  std::map<std::string, int> reasons;
  for (std::string& reason : refusals) {
    std::erase_if(reason, [](char c) { return c >= '0' && c <= '9'; });
    ++reasons[reason];
  }
  for (const auto& [reason, count] : reasons) fmt::print("{} draws were not legal: {}\n", count, reason);
  return configurations;
}

int compile_all(const std::vector<Configuration>& configurations) {
  const wingbeat::engine::DeviceSpec& spec = test_device()->spec();
  parallel_for(configurations.size(), [&](size_t i) {
    for (const auto& kernel : preview(configurations[i], spec).kernels) compile_cubin(kernel, spec.architecture);
  });
  fmt::print("{} compiled for sm_{}\n", configurations.size(), spec.architecture);
  return 0;
}

int run_all(const std::vector<Configuration>& configurations) {
  size_t passed = 0;
  for (const Outcome& outcome : check_all(configurations)) {
    if (!outcome.passed()) fmt::print("FAILED {}\n", outcome.text());
    passed += outcome.passed() ? 1 : 0;
  }
  fmt::print("{} of {} passed on the {}\n", passed, configurations.size(), test_device()->name());
  return passed == configurations.size() ? 0 : 1;
}

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (words.size() < 2 || words.size() > 4 || (words[0] != "run" && words[0] != "compile")) {
    throw std::invalid_argument(kUsage);
  }
  return (words[0] == "run" ? run_all : compile_all)(configurations_for(words));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
