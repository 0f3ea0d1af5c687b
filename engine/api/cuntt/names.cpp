#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>
#include <string_view>

#include "cuntt/butterfly_config.hpp"
#include "cuntt/ntt.hpp"
#include "engine/api/cuntt/design.hpp"

namespace cuntt {
namespace {

using Names = std::span<const char* const>;

struct Alias {
  std::string_view type;
  std::string_view name;
  std::string_view meaning;
};

constexpr std::array<Alias, 3> kAliases{{
    {"butterfly_operator", "or-zeta", "subset-zeta"},
    {"butterfly_operator", "and-zeta", "superset-zeta"},
    {"backend", "merge256", "hybrid2d"},
}};

const char* name_at(Names names, size_t index) { return index < names.size() ? names[index] : detail::kUnknownName; }

size_t index_of(Names names, std::string_view type, std::string_view name) {
  for (const Alias& alias : kAliases) {
    if (alias.type == type && alias.name == name) name = alias.meaning;
  }
  const auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return found - names.begin();
  throw std::invalid_argument(fmt::format("unknown {} '{}': use one of {}", type, name, fmt::join(names, ", ")));
}

}  // namespace

// The names follow the order of the enumerators.
#define CUNTT_NAMES(Enum, snake, ...)                                                                           \
  constexpr std::array k##Enum##Names{__VA_ARGS__};                                                             \
  const char* snake##_name(Enum value) noexcept { return name_at(k##Enum##Names, static_cast<size_t>(value)); } \
  Enum parse_##snake(const std::string& name) { return static_cast<Enum>(index_of(k##Enum##Names, #snake, name)); }

CUNTT_NAMES(ComputeUnit, compute_unit, "auto", "radix2", "radix4", "radix8")
CUNTT_NAMES(StageHandoff, stage_handoff, "atomic", "named-barrier")
CUNTT_NAMES(ButterflyOperator, butterfly_operator, "fwht", "fft", "subset-zeta", "superset-zeta", "structured-2x2",
            "xor-zeta")
CUNTT_NAMES(ButterflyPrecision, butterfly_precision, "fp16", "bf16", "fp32", "fp64", "fp16-fp32", "uint32")
CUNTT_NAMES(ButterflyAccumulation, butterfly_accumulation, "native", "fp32")
CUNTT_NAMES(ButterflyPlacement, butterfly_placement, "in-place", "out-of-place")
CUNTT_NAMES(ButterflyBackend, butterfly_backend, "temporal-tile", "hierarchical", "online-reorder", "warp-hybrid",
            "stage-pipeline", "cufft")
CUNTT_NAMES(ComplexMultiply, complex_multiply, "four-mul", "gauss3")
CUNTT_NAMES(CrossTwiddleMode, cross_twiddle_mode, "table", "recurrence")
CUNTT_NAMES(DirectBoundary, direct_boundary, "strided", "tiled-transpose", "prefix-tiled-transpose")
CUNTT_NAMES(FftBoundaryResidency, fft_boundary_residency, "global-scratch", "fused")
CUNTT_NAMES(LocalExchange, local_exchange, "shared-memory", "warp-register")
CUNTT_NAMES(SharedLayout, shared_layout, "linear", "xor-swizzle")
CUNTT_NAMES(FftCore, fft_core, "scalar", "thread-dft8", "cta-dft8", "wmma-dft8", "cufftdx-block", "cufftdx-direct",
            "cufftdx-resident", "turbofft-generated")
CUNTT_NAMES(Backend, backend, "baseline", "tile256", "hybrid2d", "compact-stage", "stage-pipeline")
CUNTT_NAMES(OutputOrder, output_order, "natural", "bit-reversed")
CUNTT_NAMES(CrossTwiddlePlacement, cross_twiddle_placement, "first-pass", "second-pass", "fused", "fused-barrett")
CUNTT_NAMES(ModularMultiply, modular_multiply, "shoup", "barrett")

}  // namespace cuntt
