// Configurations to try: each field of each backend in turn, and random ones.
#pragma once

#include "tests/cuntt/support/configuration.hpp"

namespace wingbeat::testing {

// Two configurations that differ in one field, which their backend reads.
struct Variation {
  std::string name;
  Configuration before;
  Configuration after;
};

std::vector<Variation> field_variations();

// The three cuFFTDx cores. They need a GPU and NVIDIA's headers, and take long to compile.
std::vector<Configuration> cufftdx_configurations();

// Legal on `spec`, quick to compile, and the same for a seed on every machine. `refusals` receives why other draws were
// not legal.
std::vector<Configuration> legal_configurations(size_t count, uint64_t seed, uint32_t most_log_n,
                                                const engine::DeviceSpec& spec, std::vector<std::string>& refusals);

}  // namespace wingbeat::testing
