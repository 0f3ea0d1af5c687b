// The steps at a problem's ends as source. The caller's code is the only text of theirs that any kernel holds.
#pragma once

#include <string>
#include <string_view>

#include "engine/plan/ends.hpp"

namespace wingbeat::engine {

// What stands where `Elements<space, ...>` would, for an access with an end.
std::string end_type(const Access& access, std::string_view space);

// What opens a pass, if its groups are in shared memory.
std::string clearing_text(const PassPlan& pass, int threads);

// The codelet that measures what the store would write.
std::string measuring_call(const Access& store);

// The caller's code for the ends that this launch has, to follow the source so far.
std::string callers_code(const Problem& problem, const LaunchPlan& launch, std::string_view before);

}  // namespace wingbeat::engine
