// The checks and the exceptions that all of the cuButterfly API shares.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "engine/common/error.hpp"

namespace cuntt::detail {

namespace engine = wingbeat::engine;
using engine::reject;

inline constexpr uint32_t kMaxLogN = 30;
inline constexpr const char* kUnknownName = "unknown";

// `name` is what the enum's name function gave for the field.
inline void require_known(std::string_view field, std::string_view name) {
  if (name == kUnknownName) reject("{} holds a number that is none of its enum's values", field);
}

inline void require_range(std::string_view field, uint64_t value, uint64_t least, uint64_t most) {
  if (value < least || value > most) reject("{} is {}, and must be from {} to {}", field, value, least, most);
}

// Turns the engine's one exception into those that the API promises.
template <class Body>
decltype(auto) with_standard_errors(const Body& body) {
  try {
    return body();
  } catch (const engine::Error& error) {
    if (error.fault() == engine::Fault::bad_request) throw std::invalid_argument(error.what());
    throw std::runtime_error(error.what());
  }
}

}  // namespace cuntt::detail
