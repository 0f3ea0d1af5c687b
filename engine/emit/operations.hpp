// What a stage computes between its load and its store.
#pragma once

#include <string>
#include <vector>

#include "engine/plan/schedule.hpp"

namespace wingbeat::engine {

// The codelets to call, in order, each with its template arguments.
std::vector<std::string> operation_calls(const StagePlan& stage, const Schedule& schedule);

// What finds the tables of each row's modulus.
std::string moduli_type(const StagePlan& stage, const Schedule& schedule);

}  // namespace wingbeat::engine
