// How many of a launch's blocks fit an SM and the GPU, judged before anything is compiled.
#pragma once

#include <span>

#include "engine/cost/cost.hpp"

namespace wingbeat::engine {

// Resident blocks are taken to keep their tables in shared memory up to this size.
inline constexpr double kMostHeldBytes = 40 << 10;

// What a thread needs to hold these values with no spills.
int comfortable_registers(int data_registers, const Ring& ring, bool is_joined);

// How many registers a thread is left beyond its data. A tight fit may spill a few.
enum class Fit { comfortable, tight };

// The blocks that fit an SM with few or no spills; 0 if even one does not.
int blocks_that_fit(const Graph& graph, std::span<const PassChoice> passes, const LaunchOptions& options,
                    const DeviceSpec& spec, Fit fit);

// How many of a launch's blocks the GPU runs at once. Clusters leave some SMs empty.
int blocks_held(const LaunchOptions& options, const DeviceSpec& spec);

}  // namespace wingbeat::engine
