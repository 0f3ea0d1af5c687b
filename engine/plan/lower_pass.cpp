#include "engine/plan/lower_pass.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/plan/convolution.hpp"
#include "engine/plan/design_points.hpp"
#include "engine/plan/ends.hpp"
#include "engine/plan/exchange.hpp"
#include "engine/plan/limits.hpp"
#include "engine/plan/lower_steps.hpp"
#include "engine/plan/shuffle.hpp"
#include "engine/problem/convolution.hpp"

namespace wingbeat::engine {
namespace {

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

// Every access must find a piece where the widest one left it.
void swizzle(PassPlan& plan) {
  std::vector<Access*> exchanges;
  for (StagePlan& stage : plan.stages) {
    exchanges.insert(exchanges.end(), {&stage.load, &stage.store});
    if (stage.after_load) exchanges.push_back(&stage.after_load->from);
    if (stage.after_store) exchanges.push_back(&stage.after_store->to);
  }
  std::erase_if(exchanges, [](const Access* access) { return access->buffer != Buffer::shared; });
  int piece_bytes = 4;
  for (const Access* access : exchanges) piece_bytes = std::max(piece_bytes, access->bytes());
  for (Access* access : exchanges) access->swizzled_bytes = piece_bytes;
}

struct Exchange {
  Home home;
  int64_t second_buffer = 0;  // Between two teams, how far on the other buffer lies.
};

class PassLowering {
 public:
  PassLowering(const PassContext& context, Schedule& schedule)
      : context_(context),
        flow_(context.flow),
        pass_(context.pass),
        schedule_(schedule),
        steps_(context.flow, context.options, schedule) {}

  LoweredPass run() {
    for (size_t s = pass_.first_stage; s < pass_.end_stage; ++s) choose_layout(s);
    for (size_t s = pass_.first_stage + 1; s < pass_.end_stage; ++s) exchanges_.push_back(place_exchange(s));
    PassPlan plan{{}, context_.tiling.columns(), context_.tiling.tiles()};
    for (size_t s = pass_.first_stage; s < pass_.end_stage; ++s) plan.stages.push_back(lower_stage(s));
    if (context_.options.shared == SharedLayout::swizzled) swizzle(plan);
    return {std::move(plan), shared_scalars_ * bytes_of(flow_.compute)};
  }

 private:
  const StageLayout& layout(size_t stage) const { return layouts_[stage - pass_.first_stage]; }

  int team(size_t stage) const {
    return team_of(stage - pass_.first_stage, pass_.end_stage - pass_.first_stage, context_.teams);
  }

  bool is_shuffled(size_t array) const {
    return array < pass_.end_stage && flow_.stages[array].before == Boundary::warp;
  }

  // The first and last stages follow global memory. One in between keeps the lanes that the stage before it had.
  std::vector<Dim> natural_order(size_t s) const {
    const Stage& stage = flow_.stages[s];
    Chain chain = s == pass_.first_stage ? pass_.read : pass_.write;
    if (s != pass_.first_stage && s + 1 != pass_.end_stage) {
      const std::vector<Dim> before = lane_order(flow_.arrays[s], {layout(s - 1), flow_.stages[s - 1].write});
      chain = resolve(packed_strides(before, layout(s - 1), 2), stage.read);
    }
    std::vector<Dim> order = chain.by_distance(stage.digits);
    if (s != pass_.first_stage && s + 1 != pass_.end_stage) {
      if (flow_.field) follow_twiddles(stage, order);
      if (const Step* const product = spectrum_step(stage)) order = filter_order(*product, std::move(order));
    }
    if (stage.quad != kNoDim) {
      std::erase_if(order, [&](Dim dim) { return dim == stage.quad || dim == stage.digits.back(); });
      order.insert(order.begin(), {stage.quad, stage.digits.back()});
    }
    return order;
  }

  void choose_layout(size_t s) {
    const Stage& stage = flow_.stages[s];
    const ShuffledRun run = shuffled_run(flow_, s);
    std::vector<Dim> order = is_shuffled(s) ? layout(s - 1).item_order() : natural_order(s);
    // The last unit's digit takes the place of this one's, so that few bits have to move.
    if (is_shuffled(s)) std::replace(order.begin(), order.end(), stage.unit, layout(s - 1).unit());
    std::stable_partition(order.begin(), order.end(), [&](Dim dim) {
      return dim == stage.row || std::find(run.units.begin(), run.units.end(), dim) != run.units.end();
    });
    const int vector = run.units.empty() ? stage_vector(flow_, pass_, s, context_.options.vector) : 1;
    StageLayout& chosen =
        layouts_.emplace_back(flow_, context_.tiling, context_.group, stage, std::move(order), vector);
    if (!run.units.empty()) chosen.fill_registers(run.registers);
    // Untangling has one bin more than a power of two, and many short rounds.
    const bool untangles = !stage.steps.empty() && stage.steps[0].kind == Step::Kind::untangle;
    if (untangles) chosen.overhang_first_digit(context_.threads);
    if (stage.row == kNoDim) return;
    if (chosen.layout().items != context_.threads) {
      reject("cufftdx needs a row of threads for each line of the tile: give threads={}", chosen.layout().items);
    }
    shared_scalars_ = std::max(shared_scalars_, 2 * chosen.layout().items * chosen.layout().radix);
  }

  // A team's exchanges all reuse one buffer. Between two teams lie two more.
  Exchange place_exchange(size_t s) {
    if (is_shuffled(s)) return {};
    const ExchangeSide writer{layout(s - 1), flow_.stages[s - 1].write};
    const ExchangeSide reader{layout(s), flow_.stages[s].read};
    const int64_t limit = context_.shared_limit - context_.tiling.columns() * origin_bytes(flow_, pass_);
    const ExchangeLayout laid = context_.options.shared == SharedLayout::padded
                                    ? lay_out_exchange(flow_.arrays[s], flow_.compute, writer, reader, limit)
                                    : pack_exchange(flow_.arrays[s], writer, reader);
    const bool takes_whole_rows = context_.teams > 1 || context_.options.shared == SharedLayout::swizzled;
    const int64_t scalars = round_up(laid.scalars, takes_whole_rows ? kLineBytes / bytes_of(flow_.compute) : 1);
    Exchange exchange{{Space::shared, flow_.compute, laid.strides, team_start_}};
    if (team(s) != team(s - 1)) {
      exchange.home.start = shared_scalars_;
      exchange.second_buffer = scalars;
      team_start_ = shared_scalars_ + 2 * scalars;
    }
    shared_scalars_ = std::max(shared_scalars_, exchange.home.start + exchange.second_buffer + scalars);
    return exchange;
  }

  const Exchange& exchange(size_t array) const { return exchanges_[array - pass_.first_stage - 1]; }

  const Home& home(size_t array) const {
    if (array == pass_.first_stage) return pass_.source;
    return array == pass_.end_stage ? pass_.target : exchange(array).home;
  }

  std::vector<Bound> live_bounds(const StageLayout& layout) const {
    return flow_.precision.is_instrumented ? layout.bounds(Scope::grid) : std::vector<Bound>{};
  }

  StagePlan lower_stage(size_t s) {
    const Stage& stage = flow_.stages[s];
    StagePlan plan{layout(s).layout(), stage.is_complex, access(layout(s), s, stage.read)};
    plan.load.live = live_bounds(layout(s));
    plan.after_load = move_origin(s, s, stage.read);
    if (is_shuffled(s)) plan.shuffle = plan_shuffle(shuffled_run(flow_, s), layout(s - 1), layout(s));
    std::optional<Access> origin;
    for (const Step& step : stage.steps) {
      if (step.origin != kNoDim) origin = origin_access(layout(s), step.origin);
      if (step.kind == Step::Kind::spectrum) origin = filter_access(layout(s), stage, step);
    }
    plan.operations = steps_.lower(layout(s), stage.steps, origin);
    plan.team = team(s);
    plan.row_threads = stage.row == kNoDim ? 0 : static_cast<int>(flow_.extent(stage.row));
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
      weight *= flow_.extent(dim);
      if (!schedule_.problem.convolution) weight %= flow_.moduli;
    }
    Index index = layout.index(row, Scope::grid);
    index.is_wide = true;
    return index;
  }

  // Every row has a filter, so the end of the batch needs no bound.
  Access filter_access(const StageLayout& layout, const Stage& stage, const Step& product) const {
    const Problem& problem = schedule_.problem;
    Access access = layout.access(resolve(product.index, product.spectrum), stage.is_complex, prepared_scalar(problem),
                                  Scope::grid);
    access.buffer = Buffer::filter;
    if (flow_.field) access.width = 1;
    access.alignment = std::min(access.bytes(), kWidestAccessBytes);
    access.bounds = layout.bounds(Scope::grid);
    std::erase_if(access.bounds, [](const Bound& bound) { return bound.limit == 0; });
    if (prepared_rows(problem) == 1) return access;
    access.row = row_in_batch(layout);
    for (const Term& term : product.index)
      access.row_scalars = std::max(access.row_scalars, term.weight * flow_.extent(term.dim));
    return access;
  }

  Access access(const StageLayout& layout, size_t array, std::span<const Definition> definitions) {
    if (is_shuffled(array)) return {.buffer = Buffer::warp};
    const Home& place = home(array);
    const Scope scope = place.space == Space::shared ? Scope::tile
                        : place.space == Space::ring ? Scope::group
                                                     : Scope::grid;
    const Chain chain = resolve(place.strides, definitions);
    Access access = layout.access(chain, ends_.is_complex(array), place.scalar, scope);
    for (size_t i = 0; i < chain.links.size(); ++i) {
      const std::optional<Table>& table = chain.links[i].view->table;
      if (table) access.links[i].table = steps_.use(*table);
      access.links[i].operand = schedule_.problem.type;
    }
    access.bounds = layout.bounds(scope);
    access.start = place.start;
    if (place.space != Space::shared) {
      describe_global(place, array, access);
      ends_.attach(layout, chain, array, access);
    } else if (exchange(array).second_buffer > 0) {
      access.offset.digits.push_back({Source::slot, 1, 0, exchange(array).second_buffer});
    }
    return access;
  }

  void describe_global(const Home& place, size_t array, Access& access) const {
    const bool is_load = array == pass_.first_stage;
    const bool enters_launch = array == context_.launch.passes.front().first_stage;
    const bool leaves_launch = array == context_.launch.passes.back().end_stage;
    access.buffer = enters_launch ? Buffer::source : place.space == Space::ring ? Buffer::ring : Buffer::target;
    if (place.space == Space::ring) access.offset.digits.push_back({Source::slot, 1, 0, context_.launch.slot_scalars});
    if (place.space == Space::input || place.space == Space::output)
      access.alignment = std::min(access.bytes(), kWidestAccessBytes);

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
    move.from.live = live_bounds(lines);
    return move;
  }

  const PassContext& context_;
  const Flow& flow_;
  const PassOutline& pass_;
  Schedule& schedule_;
  StepLowering steps_;
  std::vector<StageLayout> layouts_;
  std::vector<Exchange> exchanges_;
  std::map<Dim, Home> origins_;
  int64_t shared_scalars_ = 0;
  EndLowering ends_{context_, schedule_.problem, steps_, shared_scalars_};
  int64_t team_start_ = 0;  // Of the buffer that the latest team has to itself.
};

}  // namespace

LoweredPass lower_pass(const PassContext& context, Schedule& schedule) { return PassLowering(context, schedule).run(); }

}  // namespace wingbeat::engine
