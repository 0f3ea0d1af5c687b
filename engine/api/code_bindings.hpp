// The operands of load and store steps: the scales, and the arrays and scalars of the caller's code.
#pragma once

#include "engine/problem/problem.hpp"
#include "engine/runtime/code_arguments.hpp"
#include "wingbeat/wingbeat.h"

namespace wingbeat::engine::api {

struct CodeBindings {
  // False if the binding is not one of these, or the problem has no use for it.
  bool take(const Problem& problem, const wingbeat_binding& binding);

  wingbeat_binding scales{};
  CodeArguments arguments;
};

}  // namespace wingbeat::engine::api
