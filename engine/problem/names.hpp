// Spellings in problem text, in the order of their enums.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

inline constexpr std::array<std::string_view, 15> kOperatorNames{
    "fft",  "rfft", "dct1",     "dct2",        "dct3",          "dct4",       "dst1", "dst2",
    "dst3", "dst4", "hadamard", "subset-zeta", "superset-zeta", "structured", "ntt"};
inline constexpr std::string_view kConvolveName = "convolve";
inline constexpr std::array<std::string_view, 15> kScalarNames{
    "f16", "bf16", "f32", "f64", "u32", "u64", "u256", "f32x2", "f64x2", "i8", "u8", "i16", "i32", "f8e4m3", "f8e5m2"};
inline constexpr std::span<const std::string_view> kDataTypeNames{kScalarNames.data(), static_cast<size_t>(Scalar::i8)};
inline constexpr std::array<std::string_view, 4> kNormNames{"backward", "ortho", "forward", "none"};
inline constexpr std::array<std::string_view, 2> kOrderNames{"natural", "reversed"};

inline std::string_view name_of(Norm norm) { return kNormNames.at(static_cast<size_t>(norm)); }
inline std::string_view order_option(Side side) { return side == Side::input ? "iorder" : "oorder"; }
inline std::string_view stride_option(Side side) { return side == Side::input ? "istride" : "ostride"; }
inline std::string_view distance_option(Side side) { return side == Side::input ? "idist" : "odist"; }

}  // namespace wingbeat::engine
