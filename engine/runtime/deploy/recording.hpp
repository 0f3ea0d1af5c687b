// Writing the plans that a program makes into a manifest, for warming.
#pragma once

#include <memory>
#include <string_view>

#include "engine/runtime/choice.hpp"

namespace wingbeat::engine {

// If WINGBEAT_RECORD names a manifest, adds the plan unless it is there. Faults are only logged.
void record_plan(const Problem& problem, std::string_view mapping);

// choose_plan, which also records the plan.
Plan recorded_plan(const std::shared_ptr<Device>& device, const Problem& problem, const Policy& policy);

}  // namespace wingbeat::engine
