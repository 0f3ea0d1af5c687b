#include "engine/emit/ends.hpp"

#include <fmt/format.h>

#include <array>

#include "engine/emit/types.hpp"

namespace wingbeat::engine {
namespace {

std::string coordinate_type(const Coordinate& coordinate) {
  std::string type = fmt::format("Coordinate<{}, {}", index_type(coordinate.digits), coordinate.per_part);
  for (const OnLine& line : coordinate.lines)
    type += fmt::format(", OnLine<{}, {}, {}>", line.first_bit, line.bits, line.weight);
  return type + ">";
}

std::string quotient_type(const Quotient& quotient) {
  const std::string ordinal = coordinate_type(quotient.ordinal);
  return quotient.divisor == 1 ? ordinal : fmt::format("Quotient<{}, {}>", ordinal, quotient.divisor);
}

std::string peaks_type(const End& end) {
  const std::string_view real = scalar_type(end.steps->real);
  if (!end.peaks->is_in_tile) return fmt::format("GridPeaks<{}>", real);
  return fmt::format("TilePeaks<{}, {}, {}>", real, end.peaks->byte, end.peaks->count);
}

std::string groups_type(const End& end) {
  return end.peaks ? fmt::format("ScaleGroups<{}, {}>", peaks_type(end), quotient_type(end.peaks->number))
                   : "NoScaleGroups";
}

std::string code_type(std::string_view name, const End& end) {
  std::vector<std::string> numbers{coordinate_type(end.row), coordinate_type(end.index), coordinate_type(end.offset)};
  for (const Coordinate& position : end.positions) numbers.push_back(coordinate_type(position));
  return fmt::format("CallersCode<{}_code::WingbeatEntry, {},\n      {}>", name, groups_type(end),
                     fmt::join(numbers, ",\n      "));
}

std::string step_type(const End& end) {
  if (end.steps->quantized) {
    return fmt::format("Quantised<{}, {}, {}, {},\n      {},\n      {}>", scalar_type(*end.steps->quantized),
                       groups_type(end), end.steps->scale_group,
                       end.scale_entry.divisor == 1 && end.positions.back().lines.empty(),
                       coordinate_type(end.positions.back()), quotient_type(end.scale_entry));
  }
  if (!end.steps->code) return "Unchanged";
  return code_type(code_option(end.steps->side), end);
}

}  // namespace

std::string end_type(const Access& access, std::string_view space) {
  constexpr std::array<std::string_view, 3> kDetectors{"Unchanged", "Magnitude", "Power"};
  const End& end = *access.end;
  const std::string_view real = scalar_type(end.steps->real);
  const std::string port = fmt::format("Port<{},\n      {}, {}, {}, {}, {}, {}, {}, {}>",
                                       end.steps->has_buffer ? std::string(space) : fmt::format("Nowhere<{}>", real),
                                       coordinate_type(end.address), real, end.stored_parts, end.own_parts, end.paired,
                                       access.width, access.gap != 0, factor_text(access.factor));
  if (end.use == End::Use::prefetch) return fmt::format("Loaded<{}, Ignored<{}>, NoWindow>", port, real);
  if (end.steps->side == Side::input) {
    const std::string window =
        end.steps->window_values > 0
            ? fmt::format("Windowed<{}, {}, {}>", end.window_byte, coordinate_type(end.window_entry), end.window_run)
            : "NoWindow";
    return fmt::format("Loaded<{},\n      {},\n      {}>", port, step_type(end), window);
  }
  const bool measures = end.use == End::Use::measure;
  return fmt::format("{}<{}, {},\n      {}>", measures ? "Measured" : "Stored", port,
                     kDetectors.at(static_cast<size_t>(end.steps->detector)),
                     measures ? groups_type(end) : step_type(end));
}

std::string between_call(const Between& between, const Operation& operation) {
  const std::string step =
      fmt::format("Between<{}, {}, {}, {}, {}>", code_type(kBetweenOption, *operation.operand->end),
                  fmt::join(between.fields, ", "), between.steps.code_takes_complex ? 2 : 1, between.is_paired ? 2 : 1,
                  operation.factor);
  return fmt::format("between<{}>", with_bounds(step, *operation.operand));
}

std::string between_residues_call(const Between& between, const Operation& operation, std::string_view moduli) {
  const std::string step =
      fmt::format("BetweenResidues<{}, {}, {}>", code_type(kBetweenOption, *operation.operand->end), moduli,
                  fmt::join(between.fields, ", "));
  return fmt::format("between<{}>", with_bounds(step, *operation.operand));
}

std::string clearing_text(const End& end, int threads) {
  return fmt::format("  {}::clear<{}>(block);\n", peaks_type(end), threads);
}

std::string measuring_call(const Access& store) {
  const std::string arguments = transfer_arguments(used_to(End::Use::measure, store));
  const int lanes = store.end->peaks->lanes;
  return lanes > 0 ? fmt::format("measure<{}, {}>", lanes, arguments)
                   : fmt::format("measure_through<{}, {}>", peaks_type(*store.end), arguments);
}

}  // namespace wingbeat::engine
