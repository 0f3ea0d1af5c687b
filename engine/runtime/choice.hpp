// Where a plan's mapping comes from: the caller, a measurement, the user's tuning, or the cost model.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cache/store.hpp"
#include "engine/runtime/plan.hpp"

namespace wingbeat::engine {

// With neither member set this is `estimate`: the user's tuning, else the calibration, else the model.
struct Policy {
  std::string mapping;  // `explicit`.
  // `measure`: tunes for about this long, unless a tuning with such a budget is stored or the cache is frozen.
  double measure_seconds = 0;
  Start start = Start::compiled;
};

// In a frozen cache nothing is searched: the nearest warmed batch class serves, and Fault::unavailable says that there
// is none.
Plan choose_plan(const std::shared_ptr<Device>& device, const Problem& problem, const Policy& policy = {});

// What choose_plan would load, without measuring or compiling. For a named device it notes the mapping in the cache.
// With no `device_name`, a tuning for any GPU of the architecture counts.
Blueprint choose_blueprint(const Problem& problem, const DeviceSpec& spec, std::string_view device_name,
                           std::string_view mapping = {});

struct WarmSet {
  std::vector<Blueprint> blueprints;         // Their kernels are to be compiled. Some may repeat.
  std::vector<std::filesystem::path> notes;  // Entries that a frozen cache needs beside those kernels.
};

// The problem's default and all its tuned mappings for the architecture. It publishes the notes, and throws if it
// cannot.
WarmSet prepare_to_warm(const cache::Store& store, const Problem& problem, const DeviceSpec& spec);

// Every tuned mapping of any problem for the architecture. One that no longer fits is logged and left out.
std::vector<Blueprint> tuned_blueprints(const cache::Store& store, const DeviceSpec& spec);

}  // namespace wingbeat::engine
