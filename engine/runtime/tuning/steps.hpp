// How tuning treats the steps at a problem's ends.
#pragma once

#include <string>

#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

// Code that may use its pointers and scalars cannot run without the caller's, so code that only converts stands in.
Problem with_runnable_code(Problem problem);

// Whether two right mappings must give finite outputs that are close. The caller's code and narrower types promise
// neither, and squares may overflow.
bool has_comparable_output(const Problem& problem);

// Takes the code and the window out of the problem, and returns text that stands for all that a kernel knows of them.
std::string take_content(Problem& form);

}  // namespace wingbeat::engine
