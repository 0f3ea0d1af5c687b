// The steps at a problem's ends as source.
#pragma once

#include <string>
#include <string_view>

#include "engine/schedule/ends.hpp"

namespace wingbeat::engine {

// The type that replaces `Elements<space, ...>` in an access with load or store steps.
std::string end_type(const Access& access, std::string_view space);

// The codelet that runs the caller's code on every field's registers.
std::string between_call(const Between& between, const Operation& operation);
// The same in a prime field. `moduli` is the type that finds a row's tables.
std::string between_residues_call(const Between& between, const Operation& operation, std::string_view moduli);

// What clears the peaks that a tile keeps in shared memory.
std::string clearing_text(const End& end, int threads);

// The codelet that measures what the store would write.
std::string measuring_call(const Access& store);

}  // namespace wingbeat::engine
