// What a stage computes between its load and its store.
#pragma once

#include <string>
#include <vector>

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// The codelets to call, in order, each with its template arguments.
std::vector<std::string> operation_calls(const StagePlan& stage, const Schedule& schedule);

// The type that finds each row's copy of the tables, by its modulus.
std::string moduli_type(const StagePlan& stage, const Schedule& schedule);

}  // namespace wingbeat::engine
