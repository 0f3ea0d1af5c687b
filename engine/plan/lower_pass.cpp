#include "engine/plan/lower_pass.hpp"

#include <algorithm>
#include <bit>

#include "engine/math/integers.hpp"
#include "engine/plan/exchange.hpp"
#include "engine/plan/limits.hpp"

namespace wingbeat::engine {
namespace {

int entry_bytes(const Table& table, const Flow& flow) {
  if (table.kind == Table::Kind::rader_order || table.kind == Table::Kind::dense_base) return 4;
  if (table.kind == Table::Kind::tensor_base) return 2;
  return table.kind == Table::Kind::matrices ? 4 * words_per_element(flow.compute, false) : flow.twiddle_bytes();
}

int64_t place_table(const Table& table, const Flow& flow, Schedule& schedule) {
  for (const PlacedTable& placed : schedule.tables) {
    if (placed.table == table) return placed.byte;
  }
  schedule.tables.push_back({table, schedule.table_bytes});
  schedule.table_bytes += round_up(table.entries() * entry_bytes(table, flow), kLineBytes);
  return schedule.tables.back().byte;
}

// The definition, if any, that puts a line in Rader's order.
const Definition* rader_definition(const std::vector<Definition>& definitions) {
  const auto found = std::find_if(definitions.begin(), definitions.end(), [](const Definition& definition) {
    return definition.view && definition.view->kind == View::Kind::permuted;
  });
  return found == definitions.end() ? nullptr : &*found;
}

// A prime field reads a twiddle for every value, so neighbouring threads should read neighbouring ones.
void follow_twiddles(const Stage& stage, std::vector<Dim>& order) {
  const auto twiddle = std::find_if(stage.steps.begin(), stage.steps.end(),
                                    [](const Step& step) { return step.kind == Step::Kind::twiddle; });
  if (twiddle == stage.steps.end()) return;
  Sum exponent = twiddle->index;
  std::sort(exponent.begin(), exponent.end(), [](const Term& a, const Term& b) { return a.weight < b.weight; });
  auto next = exponent.begin();
  for (Dim& dim : order) {
    if (std::any_of(exponent.begin(), exponent.end(), [&](const Term& term) { return term.dim == dim; }))
      dim = next++->dim;
  }
}

class PassLowering {
 public:
  PassLowering(const PassContext& context, Schedule& schedule)
      : context_(context), flow_(context.flow), pass_(context.pass), schedule_(schedule) {}

  LoweredPass run() {
    choose_layouts();
    PassPlan plan{{}, context_.tiling.columns(), context_.tiling.tiles()};
    for (size_t s = pass_.first_stage; s < pass_.end_stage; ++s) plan.stages.push_back(lower_stage(s));
    return {std::move(plan), shared_scalars_ * bytes_of(flow_.compute)};
  }

 private:
  const StageLayout& layout(size_t stage) const { return layouts_[stage - pass_.first_stage]; }

  // The first and last stages follow global memory. One in between keeps the lanes that the stage before it had.
  void choose_layouts() {
    for (size_t s = pass_.first_stage; s < pass_.end_stage; ++s) {
      const Stage& stage = flow_.stages[s];
      Chain chain = s == pass_.first_stage ? pass_.read : pass_.write;
      if (s != pass_.first_stage && s + 1 != pass_.end_stage) {
        const std::vector<Dim> before = lane_order(flow_.arrays[s], {layout(s - 1), flow_.stages[s - 1].write});
        chain = resolve(packed_strides(before, layout(s - 1), 2), stage.read);
      }
      std::vector<Dim> order = chain.by_distance(stage.digits);
      if (flow_.field && s != pass_.first_stage && s + 1 != pass_.end_stage) follow_twiddles(stage, order);
      if (stage.quad != kNoDim) {
        std::erase_if(order, [&](Dim dim) { return dim == stage.quad || dim == stage.digits.back(); });
        order.insert(order.begin(), {stage.quad, stage.digits.back()});
      }
      layouts_.emplace_back(flow_, context_.tiling, context_.group, stage, std::move(order),
                            stage_vector(flow_, pass_, s, context_.options.vector));
      // Untangling has one bin more than a power of two, and many short rounds.
      const bool untangles = !stage.steps.empty() && stage.steps[0].kind == Step::Kind::untangle;
      if (untangles) layouts_.back().overhang_first_digit(context_.threads);
    }
    for (size_t s = pass_.first_stage + 1; s < pass_.end_stage; ++s) {
      const ExchangeLayout exchange = lay_out_exchange(
          flow_.arrays[s], flow_.compute, {layout(s - 1), flow_.stages[s - 1].write}, {layout(s), flow_.stages[s].read},
          context_.shared_limit - context_.tiling.columns() * origin_bytes(flow_, pass_));
      exchanges_.push_back({Space::shared, flow_.compute, exchange.strides});
      shared_scalars_ = std::max(shared_scalars_, exchange.scalars);
    }
  }

  TableUse use(const Table& table) {
    const int64_t byte = place_table(table, flow_, schedule_);
    return {byte, table_uses_[byte]++, table.count};
  }

  const Home& home(size_t array) const {
    if (array == pass_.first_stage) return pass_.source;
    return array == pass_.end_stage ? pass_.target : exchanges_[array - pass_.first_stage - 1];
  }

  StagePlan lower_stage(size_t s) {
    const Stage& stage = flow_.stages[s];
    StagePlan plan{layout(s).layout(), stage.is_complex, access(layout(s), s, stage.read)};
    plan.after_load = move_origin(s, s, stage.read);
    for (const Step& step : stage.steps) plan.operations.push_back(lower_step(layout(s), step));
    plan.store = access(layout(s), s + 1, stage.write);
    plan.after_store = move_origin(s, s + 1, stage.write);
    if (flow_.moduli > 1) plan.row = row_in_batch(layout(s));
    return plan;
  }

  Index row_in_batch(const StageLayout& layout) const {
    Sum row;
    int64_t weight = 1;
    for (auto dim = static_cast<Dim>(schedule_.problem.batch.size()); dim-- > 0;) {
      row.push_back({dim, weight});
      weight = weight * flow_.extent(dim) % flow_.moduli;
    }
    Index index = layout.index(row, Scope::grid);
    index.is_wide = true;
    return index;
  }

  Access access(const StageLayout& layout, size_t array, std::span<const Definition> definitions) {
    const Home& place = home(array);
    const Scope scope = place.space == Space::shared ? Scope::tile
                        : place.space == Space::ring ? Scope::group
                                                     : Scope::grid;
    const Chain chain = resolve(place.strides, definitions);
    Access access = layout.access(chain, flow_.arrays[array].is_complex, place.scalar, scope);
    for (size_t i = 0; i < chain.links.size(); ++i) {
      const std::optional<Table>& table = chain.links[i].view->table;
      if (table) access.links[i].table = use(*table);
      access.links[i].operand = schedule_.problem.type;
    }
    access.bounds = layout.bounds(scope);
    if (place.space != Space::shared) describe_global(place, array, access);
    return access;
  }

  void describe_global(const Home& place, size_t array, Access& access) const {
    const bool is_load = array == pass_.first_stage;
    const bool enters_launch = array == context_.launch.passes.front().first_stage;
    const bool leaves_launch = array == context_.launch.passes.back().end_stage;
    access.buffer = enters_launch ? Buffer::source : place.space == Space::ring ? Buffer::ring : Buffer::target;
    access.start = place.start;
    if (place.space == Space::ring) access.offset.digits.push_back({Source::slot, 1, 0, context_.launch.slot_scalars});
    const int access_bytes = (access.gap != 0 ? 1 : access.parts * access.width) * bytes_of(place.scalar);
    if (place.space == Space::input || place.space == Space::output)
      access.alignment = std::min(access_bytes, kWidestAccessBytes);

    if (!enters_launch && !leaves_launch) {
      access.caching = is_load ? Caching::l2 : Caching::normal;
    } else if (context_.launch.passes.size() > 1) {
      // Keeps the data that passes through from pushing the intermediate out of L2.
      access.caching = Caching::streamed;
    }
  }

  // Element 0 of each line that Rader's algorithm transforms, in a corner of shared memory of its own.
  void reserve_origins(Dim line, const StageLayout& lines) {
    if (origins_.contains(line)) return;
    const int64_t start = round_up(shared_scalars_, 2);
    origins_[line] = {Space::shared, flow_.compute, packed_strides(lines.item_order(), lines, 2), start};
    shared_scalars_ = start + 2 * lines.layout().items;
  }

  Access origin_access(const StageLayout& layout, Dim line) const {
    Access access{.scalar = flow_.compute, .start = origins_.at(line).start};
    access.offset = layout.index(origins_.at(line).strides, Scope::tile);
    return access;
  }

  std::optional<Move> move_origin(size_t s, size_t array, const std::vector<Definition>& definitions) {
    const Definition* const rader = rader_definition(definitions);
    if (rader == nullptr) return std::nullopt;
    const size_t depth = rader - definitions.data();
    const Chain cycle = resolve({{rader->whole, 1}}, std::span(definitions).subspan(depth));
    std::vector<Dim> others = layout(s).item_order();
    std::erase_if(others, [&](Dim dim) { return cycle.reach(dim).root != kNoDim; });
    const StageLayout lines = StageLayout(flow_, context_.tiling, context_.group, Stage{}, others, 1);
    reserve_origins(rader->whole, lines);
    // Without the permutation nothing indexes the line, which leaves its element 0.
    Move move{lines.layout(), access(lines, array, std::span(definitions).first(depth)),
              origin_access(lines, rader->whole)};
    if (array != s) std::swap(move.from, move.to);
    return move;
  }

  Operation lower_step(const StageLayout& layout, const Step& step) {
    switch (step.kind) {
      case Step::Kind::twiddle:
        return lower_twiddle(layout, step);
      case Step::Kind::filter:
        return lower_filter(layout, step);
      case Step::Kind::untangle: {
        Table table = step.table;
        table.count = entries_reached(layout, step.index);
        return {Operation::Kind::untangle, step.sign, layout.index(step.index, Scope::grid), use(table)};
      }
      case Step::Kind::pairs: {
        Operation operation{.kind = Operation::Kind::pairs, .sign = step.sign, .first_bit = step.first_bit};
        if (schedule_.problem.op == Operator::structured) operation.table = use(step.table);
        return operation;
      }
      case Step::Kind::base:
        return {.kind = Operation::Kind::base, .axis = step.table.axis};
      case Step::Kind::reverse_bits:
        return {Operation::Kind::reverse_bits};
      default:
        return {Operation::Kind::dft, step.sign, {}, flow_.field ? use(unit_roots(step)) : TableUse{}};
    }
  }

  static Table unit_roots(const Step& step) {
    Table table = step.table;
    table.kind = Table::Kind::unit_roots;
    table.sign = step.sign;
    table.count = table.length * (std::has_single_bit(static_cast<uint64_t>(table.length)) ? 1 : 3);
    return table;
  }

  static int64_t entries_reached(const StageLayout& layout, const Sum& index) {
    int64_t largest = 0;
    for (const Term& term : index) largest += (layout.extent_in_grid(term.dim) - 1) * term.weight;
    return largest + 1;
  }

  Operation lower_twiddle(const StageLayout& layout, const Step& step) {
    const Twiddles source = twiddle_source(flow_, context_.options);
    Operation operation{.kind = Operation::Kind::twiddle, .sign = step.sign, .twiddles = source};
    operation.index = layout.index(step.index, Scope::grid);
    Table table = step.table;
    table.count = entries_reached(layout, step.index);
    table.powers.clear();
    for (int row = 0; row < stored_powers(layout.layout().radix, source); ++row) {
      table.powers.push_back(source == Twiddles::table ? row + 1 : 1 << row);
    }
    // Conjugating is free for a complex root, so there one table serves both directions.
    if (flow_.field) table.sign = step.sign;
    Table low = table;
    if (table.is_scaled) table.powers.insert(table.powers.begin(), 0);
    operation.is_scaled = table.is_scaled;
    if (!splits_twiddle_table(flow_, context_.options, low.count, std::ssize(low.powers))) {
      operation.table = use(table);
      return operation;
    }
    low.count = table.step = int64_t{1} << ceil_div(ceil_log2(table.count), 2);
    table.count = ceil_div(table.count, table.step);
    low.twist_power = 0;
    low.is_scaled = false;
    operation.high_table = use(table);
    operation.table = use(low);
    return operation;
  }

  Operation lower_filter(const StageLayout& layout, const Step& step) {
    const std::vector<Dim>& lanes = layout.item_order();
    const auto rank = [&](const Term& term) {
      return std::pair{layout.is_column(term.dim), std::find(lanes.begin(), lanes.end(), term.dim)};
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
    if (step.origin != kNoDim) operation.origin = origin_access(layout, step.origin);
    return operation;
  }

  const PassContext& context_;
  const Flow& flow_;
  const PassOutline& pass_;
  Schedule& schedule_;
  std::vector<StageLayout> layouts_;
  std::vector<Home> exchanges_;
  std::map<Dim, Home> origins_;
  std::map<int64_t, int> table_uses_;
  int64_t shared_scalars_ = 0;
};

}  // namespace

int64_t origin_bytes(const Flow& flow, const PassOutline& pass) {
  int64_t bytes = 0;
  for (size_t s = pass.first_stage; s < pass.end_stage; ++s) {
    for (const Step& step : flow.stages[s].steps) {
      if (step.origin == kNoDim) continue;
      bytes += pass.elements_per_column(flow, flow.stages[s].digits) / step.table.count * 2 * bytes_of(flow.compute);
    }
  }
  return bytes;
}

int stored_powers(int64_t radix, Twiddles twiddles) {
  return twiddles == Twiddles::table ? static_cast<int>(radix) - 1 : ceil_log2(radix);
}

bool splits_twiddle_table(const Flow& flow, const PassOptions& options, int64_t columns, int64_t rows) {
  return columns > 2 && columns * rows * flow.twiddle_bytes() * flow.moduli > int64_t{options.split} << 10;
}

LoweredPass lower_pass(const PassContext& context, Schedule& schedule) { return PassLowering(context, schedule).run(); }

}  // namespace wingbeat::engine
