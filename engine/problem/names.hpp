// Spellings in problem text, in the order of their enums.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

inline constexpr std::span<const std::string_view> kDataTypeNames{kScalarNames.data(), static_cast<size_t>(Scalar::i8)};
inline constexpr std::array<std::string_view, 4> kNormNames{"backward", "ortho", "forward", "none"};

inline std::string_view name_of(Norm norm) { return kNormNames.at(static_cast<size_t>(norm)); }
inline std::string_view stride_option(Side side) { return side == Side::input ? "istride" : "ostride"; }
inline std::string_view distance_option(Side side) { return side == Side::input ? "idist" : "odist"; }

}  // namespace wingbeat::engine
