// Which of codelets/rings or codelets/fields a schedule computes in.
#pragma once

#include <string>

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

std::string ring_type(const Schedule& schedule);

// The expression that makes the kernel's ring.
std::string ring_value(const Schedule& schedule);

}  // namespace wingbeat::engine
