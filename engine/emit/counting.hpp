// What instrumenting adds to a kernel's source. None of it changes a schedule that is not counted.
#pragma once

#include <string>
#include <string_view>

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

inline bool is_counted(const Schedule& schedule) { return schedule.ring.precision.is_instrumented; }

// The line that tells the ring which of the lanes of `registers` hold data.
std::string live_text(const Schedule& schedule, const Access& access, std::string_view registers);
std::string tensor_count_text(const Schedule& schedule, const Access& load, std::string_view registers);
std::string with_counting(const Schedule& schedule, const LaunchPlan& launch, const std::string& body);

}  // namespace wingbeat::engine
