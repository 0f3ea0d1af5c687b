// A stage's steps as operations, and the tables that they read.
#include "engine/schedule/lowering.hpp"

#include <algorithm>

#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/passes/twiddles.hpp"

namespace wingbeat::engine {
namespace {

int entry_bytes(const Table& table, const Graph& graph) {
  if (table.kind == Table::Kind::rader_order || table.kind == Table::Kind::dense_base ||
      table.kind == Table::Kind::tensor_base) {
    return 4;
  }
  const bool is_real = table.kind == Table::Kind::matrices || table.kind == Table::Kind::window;
  return is_real ? 4 * words_per_element(graph.ring.compute, false) : graph.ring.twiddle_bytes();
}

int64_t place_table(const Table& table, const Graph& graph, Schedule& schedule) {
  for (const PlacedTable& placed : schedule.tables) {
    if (placed.table == table) return placed.byte;
  }
  schedule.tables.push_back({table, schedule.table_bytes});
  schedule.table_bytes += round_up(table.entries() * entry_bytes(table, graph), kLineBytes);
  return schedule.tables.back().byte;
}

Table unit_roots(const Step& step) {
  Table table = step.table;
  table.kind = Table::Kind::unit_roots;
  table.sign = step.sign;
  table.count = table.length * (is_power_of_two(table.length) ? 1 : 3);
  return table;
}

int64_t entries_reached(const StageLayout& layout, const Sum& index) {
  int64_t largest = 0;
  for (const Term& term : index) largest += (layout.extent_in_grid(term.dim) - 1) * term.weight;
  return largest + 1;
}

}  // namespace

TableUse StepLowering::use(const Table& table) {
  const int64_t byte = place_table(table, graph_, schedule_);
  return {byte, table_uses_[byte]++, table.count};
}

std::vector<Operation> StepLowering::lower(const StageLayout& layout, const std::vector<Step>& steps,
                                           const std::optional<Access>& operand) {
  const bool is_scalar = options_.core == UnitCore::scalar || graph_.ring.rounds_each_stage;
  std::vector<Operation> operations;
  for (size_t i = 0; i < steps.size(); ++i) {
    const bool twiddles_unit = steps[i].kind == Step::Kind::twiddle && steps[i].table.start == 0 &&
                               i + 1 < steps.size() && steps[i + 1].kind == Step::Kind::dft;
    if (is_scalar && (twiddles_unit || steps[i].kind == Step::Kind::dft)) {
      operations.push_back(lower_scalar_dft(layout, steps[i]));
      i += twiddles_unit ? 1 : 0;
    } else {
      operations.push_back(lower_step(layout, steps[i]));
      if (steps[i].set_aside != kNoDim || steps[i].kind == Step::Kind::spectrum) operations.back().operand = operand;
    }
  }
  return operations;
}

Operation StepLowering::lower_step(const StageLayout& layout, const Step& step) {
  switch (step.kind) {
    case Step::Kind::twiddle:
      return lower_twiddle(layout, step);
    case Step::Kind::layers:
      return lower_layers(layout, step);
    case Step::Kind::filter:
      return lower_filter(layout, step);
    case Step::Kind::untangle: {
      Table table = step.table;
      table.sign = step.sign;
      table.count = entries_reached(layout, step.index);
      return {Operation::Kind::untangle, step.sign, layout.index(step.index, Scope::grid), use(table)};
    }
    case Step::Kind::separate:
      return {Operation::Kind::separate, step.sign, layout.index(step.index, Scope::grid)};
    case Step::Kind::pairs: {
      Operation operation{
          .kind = Operation::Kind::pairs, .sign = step.sign, .first_bit = step.first_bit, .rule = step.rule};
      if (step.rule == PairRule::matrix) operation.table = use(step.table);
      return operation;
    }
    case Step::Kind::base:
      return {.kind = Operation::Kind::base, .axis = step.table.axis, .base_rows = graph_.base_rows(step.table.axis)};
    case Step::Kind::reverse_bits:
      return {Operation::Kind::reverse_bits};
    case Step::Kind::cross:
      return lower_cross(layout, step);
    case Step::Kind::spectrum:
      if (step.position.empty()) return {Operation::Kind::spectrum, step.sign};
      return {Operation::Kind::spectrum, step.sign, layout.index(step.position, Scope::grid), use(step.table)};
    case Step::Kind::between:
      return {.kind = Operation::Kind::between, .operand = points_between(*graph_.between, layout)};
    case Step::Kind::divide:
      return {.kind = Operation::Kind::divide, .first_bit = step.first_bit};
    case Step::Kind::cufftdx:
      return {Operation::Kind::cufftdx, step.sign};
    case Step::Kind::dft:
      break;
  }
  if (options_.core == UnitCore::tensor && layout.layout().radix == kTensorRadix) {
    return {Operation::Kind::tensor_dft, step.sign};
  }
  if (graph_.ring.has_shift_unit(layout.layout().radix))
    return {.kind = Operation::Kind::dft, .root_shift = graph_.root_shift(unit_roots(step))};
  return {Operation::Kind::dft, step.sign, {}, graph_.ring.field ? use(unit_roots(step)) : TableUse{}};
}

Operation StepLowering::lower_twiddle(const StageLayout& layout, const Step& step) {
  const Twiddles source = twiddle_source(graph_, options_);
  Operation operation{.kind = Operation::Kind::twiddle, .sign = step.sign, .twiddles = source};
  operation.index = layout.index(step.index, Scope::grid);
  Table table = step.table;
  table.count = entries_reached(layout, step.index);
  table.powers.clear();
  for (int row = 0; row < stored_powers(layout.layout().radix, source); ++row) {
    table.powers.push_back(source == Twiddles::table ? row + 1 : 1 << row);
  }
  use_roots(table, operation);
  return operation;
}

Operation StepLowering::lower_layers(const StageLayout& layout, const Step& step) {
  Operation operation{.kind = Operation::Kind::layers,
                      .sign = step.sign,
                      .index = layout.index(step.index, Scope::grid),
                      .first_bit = step.first_bit};
  Table table = step.table;
  table.count = entries_reached(layout, step.index);
  use_roots(table, operation);
  return operation;
}

Operation StepLowering::lower_cross(const StageLayout& layout, const Step& step) {
  Operation operation{.kind = Operation::Kind::cross, .sign = step.sign, .twiddles = options_.twiddles};
  operation.index = layout.index(step.index, Scope::grid);
  operation.position = layout.index(step.position, Scope::grid);
  operation.reversed_bits = step.reversed_bits;
  Table table = step.table;
  table.count = (entries_reached(layout, step.index) - 1) * (entries_reached(layout, step.position) - 1) + 1;
  use_roots(table, operation);
  return operation;
}

// A scalar unit applies its own twiddle. A line's first unit has none, so there `twiddle` is the DFT step itself, whose
// empty exponent is zero.
Operation StepLowering::lower_scalar_dft(const StageLayout& layout, const Step& twiddle) {
  const int radix = layout.layout().radix;
  Operation operation{Operation::Kind::scalar_dft, twiddle.sign, layout.index(twiddle.index, Scope::grid)};
  operation.done = twiddle.table.length / radix;
  Table table = twiddle.table;
  table.count = std::max(entries_reached(layout, twiddle.index), operation.done) * radix / 2;
  use_roots(table, operation);
  return operation;
}

// With round=stage a table stays whole, so that the bits do not depend on the mapping.
void StepLowering::use_roots(Table table, Operation& operation) {
  // Conjugating is free for a complex root, so there one table serves both directions.
  if (graph_.ring.field) table.sign = operation.sign;
  Table low = table;
  if (table.is_scaled) table.powers.insert(table.powers.begin(), 0);
  operation.is_scaled = table.is_scaled;
  if (graph_.ring.rounds_each_stage || !splits_twiddle_table(graph_, options_, low.count, std::ssize(low.powers))) {
    operation.table = use(table);
    return;
  }
  low.count = int64_t{1} << ceil_div(ceil_log2(table.count), 2);
  table.count = ceil_div(table.count, low.count);
  table.step *= low.count;
  table.start = 0;
  low.twist_power = 0;
  low.is_scaled = false;
  operation.high_table = use(table);
  operation.table = use(low);
}

Operation StepLowering::lower_filter(const StageLayout& layout, const Step& step) {
  const std::vector<Dim>& lanes = layout.item_order();
  const auto rank = [&](const Term& term) {
    const auto lane = std::find(lanes.begin(), lanes.end(), term.dim);
    // A twiddle's positions may be the very columns that a warp runs along.
    const bool leads = lane == lanes.begin() && step.table.kind == Table::Kind::bins_by_positions;
    return std::pair{layout.is_column(term.dim) && !leads, lane};
  };
  Sum bins = step.index;
  std::stable_sort(bins.begin(), bins.end(), [&](const Term& a, const Term& b) { return rank(a) < rank(b); });
  Table table = step.table;
  Sum entry;
  for (const Term& term : bins) {
    entry.push_back({term.dim, entry.empty() ? 1 : table.entries()});
    table.digits.push_back({layout.extent_in_grid(term.dim), term.weight});
  }
  Operation operation{Operation::Kind::filter, step.sign, layout.index(entry, Scope::grid), use(table)};
  operation.index.is_wide = table.entries() > INT32_MAX;
  return operation;
}

}  // namespace wingbeat::engine
