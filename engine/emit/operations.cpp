#include "engine/emit/operations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "engine/emit/ends.hpp"
#include "engine/emit/types.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

std::string roots_type(const Operation& twiddle) {
  const auto root_table = [](const TableUse& table) {
    return fmt::format("RootTable<{}, {}>", table_type(table), table.columns);
  };
  if (!twiddle.high_table) return root_table(twiddle.table);
  return fmt::format("SplitRootTable<{}, {}, {}>", root_table(twiddle.table), root_table(*twiddle.high_table),
                     twiddle.table.columns);
}

std::string pair_rule(const Operation& pairs) {
  if (pairs.rule == PairRule::sum_and_difference) return "SumAndDifference";
  if (pairs.rule == PairRule::matrix)
    return fmt::format("Matrix<Ring::Value, {}, {}>", table_type(pairs.table), pairs.first_bit);
  return fmt::format("Accumulate<{}, {}>", pairs.rule == PairRule::add_u_to_v, pairs.sign);
}

std::string cross_exponent(const Operation& cross) {
  const auto factor = [](const Index& index, int reversed_bits) {
    return reversed_bits == 0 ? index_type(index) : fmt::format("Backwards<{}, {}>", index_type(index), reversed_bits);
  };
  return fmt::format("Times<{},\n      {}>", factor(cross.index, cross.reversed_bits[0]),
                     factor(cross.position, cross.reversed_bits[1]));
}

std::string operation_call(const Operation& operation, int radix, const Schedule& schedule) {
  const Ring& ring = schedule.ring;
  const bool is_running = operation.twiddles == Twiddles::recurrence;
  const std::string index = index_type(operation.index);
  switch (operation.kind) {
    case Operation::Kind::twiddle:
      if (is_running)
        return fmt::format("running_twiddle<{}, {},\n      {}>", roots_type(operation), operation.sign, index);
      return fmt::format("twiddle<{}, Powers::{}, {},\n      {}>", roots_type(operation),
                         operation.twiddles == Twiddles::table ? "all" : "binary", operation.sign, index);
    case Operation::Kind::untangle:
      return fmt::format("untangle<{}, {}>", table_type(operation.table), index);
    case Operation::Kind::separate:
      return fmt::format("separate<{}, {}>", operation.sign, index);
    case Operation::Kind::filter:
      if (!operation.operand) return fmt::format("filter<{}, {}>", table_type(operation.table), index);
      return fmt::format("rader_filter<{}, {},\n      {}>", table_type(operation.table), index,
                         access_type(*operation.operand));
    case Operation::Kind::rescale:
      return fmt::format("rescale<{}>", operation.factor);
    case Operation::Kind::pairs:
      return fmt::format("pairs<{}, {}>", pair_rule(operation), ceil_log2(radix));
    case Operation::Kind::base:
      return fmt::format("base<Signs{}>", operation.axis);
    case Operation::Kind::reverse_bits:
      return "reverse_bits";
    case Operation::Kind::cross:
      return fmt::format("cross_twiddle<{}, {}, {},\n      {}>", roots_type(operation), is_running, operation.sign,
                         cross_exponent(operation));
    case Operation::Kind::scalar_dft:
      return fmt::format("scalar_dft<{}, {}, {}, {},\n      {}>", roots_type(operation), operation.sign, operation.done,
                         scalar_type(ring.rounds_each_stage ? ring.data : ring.compute), index);
    case Operation::Kind::tensor_dft:
      return fmt::format("tensor_dft<{}>", operation.sign);
    case Operation::Kind::spectrum:
      return fmt::format("multiply_spectrum<{}, {}, {}>", ring.is_complex, operation.sign,
                         transfer_arguments(*operation.operand));
    case Operation::Kind::between:
      return between_call(*schedule.between, operation);
    case Operation::Kind::divide:
      return fmt::format("divide_exactly<{}>", operation.first_bit);
    case Operation::Kind::cufftdx:
      return fmt::format("cufftdx_dft<{}>", operation.sign);
    case Operation::Kind::layers:  // Only a prime field has them.
    case Operation::Kind::dft:
      break;
  }
  return fmt::format("dft<Roots{}, {}>", radix, operation.sign);
}

std::string field_cross(const Operation& cross) {
  const auto filter = [&](const TableUse& table, int64_t divisor, int64_t extent) {
    return fmt::format("Filter<{}, PartOf<{}, {}, {}>>", table_type(table), cross_exponent(cross), divisor, extent);
  };
  if (!cross.high_table) return filter(cross.table, 1, 0);
  return filter(*cross.high_table, cross.table.columns, 0) + ",\n      " + filter(cross.table, 1, cross.table.columns);
}

std::string field_layers(const Operation& layers, int radix) {
  const auto whole = [](const TableUse& table) {
    return fmt::format("WholePoints<{}, {}>", table_type(table), table.columns);
  };
  const std::string points = layers.high_table ? fmt::format("SplitPoints<{}, {}, {}>", whole(layers.table),
                                                             whole(*layers.high_table), layers.table.columns)
                                               : whole(layers.table);
  return fmt::format("Layers<{}, {}, {}, {}, {}>", points, index_type(layers.index), ceil_log2(radix), layers.sign > 0,
                     layers.first_bit == 0);
}

// A split table is applied as two twiddles.
std::string field_step(const Operation& step, int radix) {
  const std::string index = index_type(step.index);
  const auto twiddle = [&](const TableUse& table, bool is_scaled, int64_t divisor, int64_t extent) {
    return fmt::format("Twiddle<{}, {}, {}, {}, {}, {}>", table_type(table), table.columns, is_scaled ? 0 : 1, index,
                       divisor, extent);
  };
  if (step.kind == Operation::Kind::reverse_bits) return "ReverseBits";
  if (step.kind == Operation::Kind::spectrum) {
    if (step.table.columns == 0) return fmt::format("TimesSpectrum<{}>", transfer_arguments(*step.operand));
    return fmt::format("TimesPairs<{}, {}, {}, {}>", table_type(step.table), index, step.sign,
                       transfer_arguments(*step.operand));
  }
  if (step.kind == Operation::Kind::cross) return field_cross(step);
  if (step.kind == Operation::Kind::layers) return field_layers(step, radix);
  if (step.root_shift > 0) return fmt::format("ShiftDft<{}>", step.root_shift);
  if (step.kind == Operation::Kind::dft) return fmt::format("Dft<{}>", table_type(step.table));
  if (step.kind == Operation::Kind::filter) return fmt::format("Filter<{}, {}>", table_type(step.table), index);
  if (!step.high_table) return twiddle(step.table, step.is_scaled, 1, 0);
  return twiddle(*step.high_table, step.is_scaled, step.table.columns, 0) + ",\n      " +
         twiddle(step.table, false, 1, step.table.columns);
}

// One call for some of a stage's steps, with the forms in which values come to the first and leave the last.
std::string field_call(const StagePlan& stage, const Schedule& schedule, std::span<const Operation> steps,
                       Intake intake, Form entry, Form exit) {
  constexpr std::array<std::string_view, 3> kForms{"callers", "small", "any"};
  constexpr std::array<std::string_view, 3> kIntakes{"values", "unsigned_words", "signed_words"};
  std::string call = fmt::format("in_field<{}, Intake::{}, Form::{}, Form::{}", moduli_type(stage, schedule),
                                 kIntakes.at(static_cast<size_t>(intake)), kForms.at(static_cast<size_t>(entry)),
                                 kForms.at(static_cast<size_t>(exit)));
  for (const Operation& step : steps) call += ",\n      " + field_step(step, stage.layout.radix);
  return call + ">";
}

// The caller's code needs all the fields at once, and whole residues, so it stands between two calls.
std::vector<std::string> field_calls(const StagePlan& stage, const Schedule& schedule) {
  const std::vector<Operation>& steps = stage.operations;
  const Intake intake = stage.reduces_as_it_loads ? Intake::values : stage.intake;
  const auto code = std::ranges::find(steps, Operation::Kind::between, &Operation::kind);
  if (code == steps.end()) return {field_call(stage, schedule, steps, intake, stage.entry, stage.exit)};
  return {field_call(stage, schedule, {steps.begin(), code}, intake, stage.entry, Form::callers),
          between_residues_call(*schedule.between, *code, moduli_type(stage, schedule)),
          field_call(stage, schedule, {code + 1, steps.end()}, Intake::values, Form::small, stage.exit)};
}

}  // namespace

std::vector<std::string> operation_calls(const StagePlan& stage, const Schedule& schedule) {
  if (schedule.ring.field && !stage.operations.empty()) return field_calls(stage, schedule);
  return collect(stage.operations,
                 [&](const Operation& operation) { return operation_call(operation, stage.layout.radix, schedule); });
}

std::string moduli_type(const StagePlan& stage, const Schedule& schedule) {
  const int64_t moduli = schedule.ring.moduli();
  return fmt::format("Moduli<{}, {}, {}>", index_type(stage.row), moduli, schedule.table_bytes / moduli);
}

}  // namespace wingbeat::engine
