// What double words, emulated floats and instrumenting add to a kernel's source.
#pragma once

#include <string>
#include <string_view>

#include "engine/plan/schedule.hpp"

namespace wingbeat::engine {

// The ring of a schedule that is not in a prime field.
std::string float_ring_type(const Schedule& schedule);

// The expression that makes the kernel's ring.
std::string ring_value(const Schedule& schedule);

// As roots_definition, with the constants in the ring's own type.
std::string wide_roots_definition(int radix, Scalar compute);

// The constant that Planar reads, if the launch needs it.
std::string planes_definition(const Schedule& schedule, const LaunchPlan& launch);

// These three change nothing unless the schedule is instrumented.
// The line that tells the ring which of the lanes of `registers` hold data.
std::string live_text(const Schedule& schedule, const Access& access, std::string_view registers);
std::string tensor_count_text(const Schedule& schedule, const Access& load, std::string_view registers);
std::string with_counting(const Schedule& schedule, const LaunchPlan& launch, const std::string& body);

}  // namespace wingbeat::engine
