#include "engine/emit/includes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "engine/common/split.hpp"

namespace wingbeat::engine {
namespace {

bool has_word(std::string_view code, std::string_view word) {
  const auto is_punctuation = [&](size_t at) {
    return at >= code.size() || std::string_view(" \n<>(){}[],:;.&").find(code[at]) != std::string_view::npos;
  };
  for (size_t at = code.find(word); at != std::string_view::npos; at = code.find(word, at + 1)) {
    if (is_punctuation(at - 1) && is_punctuation(at + word.size())) return true;
  }
  return false;
}

}  // namespace

std::span<const OptionalCodelet> optional_codelets() {
  static constexpr OptionalCodelet kCodelets[] = {
      {"codelets/cluster.hpp", "ClusterHandOver"},
      {"codelets/prefetch.hpp", "prefetch_tile prefetch_stretch"},
      {"codelets/preload.hpp", "preload_table"},
      {"codelets/resident.hpp", "ResidentBlock"},
      {"codelets/ends/steps.hpp", "Port"},
      {"codelets/between.hpp", "OfField Between"},
      {"codelets/ends/groups.hpp", "TilePeaks GridPeaks"},
      {"codelets/design_points/cufftdx.hpp", "cufftdx_dft"},
      {"codelets/units/scalar_dft.hpp", "scalar_dft"},
      {"codelets/design_points/tensor_dft.hpp", "tensor_dft"},
      {"codelets/reversal.hpp", "reverse_bits"},
      {"codelets/design_points/cross.hpp", "running_twiddle Times"},
      {"codelets/design_points/gauss.hpp", "GaussRing"},
      {"codelets/rings/double_word.hpp", "DoubleWord F32x2 F64x2"},
      {"codelets/rings/emulated.hpp", "EmulatedComplexRing EmulatedRealRing"},
      {"codelets/rings/counted.hpp", "CountedComplexRing CountedGaussRing CountedRealRing"},
      {"codelets/planar.hpp", "Planar"},
      {"codelets/design_points/shuffle.hpp", "shuffle"},
      {"codelets/design_points/swizzle.hpp", "Swizzled"},
      {"codelets/design_points/teams.hpp", "BarrierTeams FlagTeams"},
      {"codelets/spectrum.hpp", "multiply_spectrum divide_exactly"},
      {"codelets/fields/spectrum.hpp", "TimesSpectrum TimesPairs"},
      {"codelets/fields/residue.hpp", "BetweenResidues"},
      {"codelets/fields/small_primes.hpp", "load_by_halves"},
      {"codelets/units/shift_dft.hpp", "ShiftDft"},
      {"codelets/fields/mersenne.hpp", "MersenneField"},
      {"codelets/units/layers.hpp", "Layers"},
      {"codelets/launch_sizes.hpp", "SizedArguments FieldArguments"},
      {"codelets/views/segments.hpp", "Window Turned SkewTurned Across"},
      {"codelets/views/overlapped.hpp", "Overlapped"},
  };
  return kCodelets;
}

std::string includes_for(std::string_view code, bool is_in_field) {
  std::string text = fmt::format("#include \"codelets/{}.hpp\"\n", is_in_field ? "field_kernel" : "kernel");
  for (const OptionalCodelet& codelet : optional_codelets()) {
    const std::vector<std::string_view> names = split(codelet.names, ' ');
    if (std::any_of(names.begin(), names.end(), [&](std::string_view name) { return has_word(code, name); })) {
      text += fmt::format("#include \"{}\"\n", codelet.header);
    }
  }
  return text;
}

}  // namespace wingbeat::engine
