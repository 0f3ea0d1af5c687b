#include "engine/schedule/lowering.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/schedule/design_points.hpp"

namespace wingbeat::engine {
namespace {

bool adds_frames_up(const Stage& stage) { return stage.read().find_view(View::Kind::overlapped) != nullptr; }

// A prime field reads a twiddle for every value, so neighbouring threads should read neighbouring ones.
void follow_twiddles(const Stage& stage, std::vector<Dim>& order) {
  const auto twiddle = std::ranges::find_if(stage.steps, [](const Step& step) {
    return step.kind == Step::Kind::twiddle || step.kind == Step::Kind::layers;
  });
  if (twiddle == stage.steps.end()) return;
  Sum exponent = twiddle->index;
  std::sort(exponent.begin(), exponent.end(), [](const Term& a, const Term& b) { return a.weight < b.weight; });
  auto next = exponent.begin();
  for (Dim& dim : order) {
    if (has_term(exponent, dim)) dim = next++->dim;
  }
}

bool has_many_filters(const Array& array) { return array.binding && array.binding->differs_by_row; }

struct Exchange {
  Home home;
  bool is_shuffle = false;
  int64_t second_buffer = 0;  // Between two teams, the offset from the first buffer to the second.
};

class PassLowering {
 public:
  PassLowering(const PassContext& context, Schedule& schedule)
      : context_(context),
        graph_(context.graph),
        pass_(context.pass),
        steps_(context.graph, context.options, schedule) {}

  LoweredPass run() {
    for (size_t s = pass_.first_stage; s < pass_.end_stage; ++s) choose_layout(s);
    for (size_t s = pass_.first_stage + 1; s < pass_.end_stage; ++s)
      exchanges_[graph_.stages[s].read().array] = place_exchange(s);
    PassPlan plan{.columns = context_.tiling.columns(), .tiles = context_.tiling.tiles()};
    for (size_t s = pass_.first_stage; s < pass_.end_stage; ++s) plan.stages.push_back(lower_stage(s));
    if (context_.options.shared == SharedLayout::swizzled) swizzle(plan);
    return {std::move(plan), shared_scalars_ * bytes_of(graph_.ring.compute)};
  }

 private:
  const StageLayout& layout(size_t stage) const { return layouts_[stage - pass_.first_stage]; }

  int team(size_t stage) const {
    return team_of(stage - pass_.first_stage, pass_.end_stage - pass_.first_stage, context_.teams);
  }

  bool is_shuffled(size_t stage) const { return graph_.stages[stage].before == Boundary::warp; }

  // The first and last stages order their lanes as global memory does, so that accesses coalesce. A stage in between
  // keeps the lane order of the stage before it.
  std::vector<Dim> natural_order(size_t s) const {
    const Stage& stage = graph_.stages[s];
    Chain chain = s == pass_.first_stage ? pass_.read : pass_.write;
    if (s != pass_.first_stage && s + 1 != pass_.end_stage) {
      const std::vector<Dim> before =
          lane_order(graph_.read_by(s), {layout(s - 1), graph_.stages[s - 1].write().definitions});
      chain = resolve(packed_strides(before, layout(s - 1), 2), stage.read().definitions);
    }
    std::vector<Dim> order = chain.by_distance(stage.digits);
    if (s != pass_.first_stage && s + 1 != pass_.end_stage) {
      // The next exchange holds all the frames as one line, so it cannot pad between them. Lanes that follow that line
      // avoid bank conflicts instead.
      if (adds_frames_up(graph_.stages[s + 1]))
        order = resolve(graph_.written_by(s).all_dims(), stage.write().definitions).by_distance(std::move(order));
      if (graph_.ring.field) follow_twiddles(stage, order);
      if (stage.filter() != nullptr) order = filter_order(graph_, *stage.filter(), std::move(order));
      // The code reads its own arrays by position, so neighbouring threads should be at neighbouring points.
      if (stage.fields != kNoDim) order = resolve(flat_index(graph_.between->steps), {}).moving_first(std::move(order));
    }
    if (graph_.fields_held(stage) > 1)
      std::stable_partition(order.begin(), order.end(), [&](Dim dim) { return dim == stage.fields; });
    if (stage.quad != kNoDim) {
      std::erase_if(order, [&](Dim dim) { return dim == stage.quad || dim == stage.digits.back(); });
      order.insert(order.begin(), {stage.quad, stage.digits.back()});
    }
    return order;
  }

  void choose_layout(size_t s) {
    const Stage& stage = graph_.stages[s];
    const ShuffledRun run = shuffled_run(graph_, s);
    if (graph_.fields_held(stage) > 1 && (!run.units.empty() || stage.row != kNoDim))
      reject("the stage that holds every field can have neither ~ nor cufftdx: end the formula with *copy");
    std::vector<Dim> order = is_shuffled(s) ? layout(s - 1).item_order() : natural_order(s);
    // The previous stage's unit takes this unit's place among the lanes, so that few bits have to be shuffled.
    if (is_shuffled(s)) std::replace(order.begin(), order.end(), stage.unit, layout(s - 1).unit());
    std::stable_partition(order.begin(), order.end(), [&](Dim dim) {
      return dim == stage.row || std::find(run.units.begin(), run.units.end(), dim) != run.units.end();
    });
    const int vector = run.units.empty() ? stage_vector(graph_, pass_, s, context_.options.vector) : 1;
    StageLayout& chosen =
        layouts_.emplace_back(graph_, context_.tiling, context_.group, stage, std::move(order), vector);
    if (!run.units.empty()) chosen.fill_registers(run.registers);
    // Untangling often has 2^k + 1 pairs of bins and many short rounds, each of which would otherwise need a division.
    const bool untangles = !stage.steps.empty() &&
                           (stage.steps[0].kind == Step::Kind::untangle || stage.steps[0].kind == Step::Kind::separate);
    if (untangles) chosen.overhang_first_digit(context_.threads);
    if (stage.row == kNoDim) return;
    if (chosen.layout().items != context_.threads) {
      reject("cufftdx needs a row of threads for each line of the tile: give threads={}", chosen.layout().items);
    }
    shared_scalars_ = std::max(shared_scalars_, 2 * chosen.layout().items * chosen.layout().radix);
  }

  // All of a block's exchanges reuse one buffer. With teams, each has its own, and two more lie between neighbours.
  Exchange place_exchange(size_t s) {
    if (is_shuffled(s)) return {.is_shuffle = true};
    const ExchangeSide writer{layout(s - 1), graph_.stages[s - 1].write().definitions};
    const ExchangeSide reader{layout(s), graph_.stages[s].read().definitions};
    const int64_t limit = context_.shared_limit - context_.tiling.columns() * set_aside_bytes(graph_, pass_);
    const ExchangeLayout laid = context_.options.shared == SharedLayout::padded
                                    ? lay_out_exchange(graph_.read_by(s), graph_.ring.compute, writer, reader, limit)
                                    : pack_exchange(graph_.read_by(s), writer, reader);
    const bool takes_whole_rows = context_.teams > 1 || context_.options.shared == SharedLayout::swizzled;
    const int64_t scalars = round_up(laid.scalars, takes_whole_rows ? kLineBytes / bytes_of(graph_.ring.compute) : 1);
    Exchange exchange{{Space::shared, graph_.ring.compute, laid.strides, team_start_}};
    if (team(s) != team(s - 1)) {
      exchange.home.start = shared_scalars_;
      exchange.second_buffer = scalars;
      team_start_ = shared_scalars_ + 2 * scalars;
    }
    shared_scalars_ = std::max(shared_scalars_, exchange.home.start + exchange.second_buffer + scalars);
    return exchange;
  }

  ArrayId first_read(const PassOutline& pass) const { return graph_.stages[pass.first_stage].read().array; }
  ArrayId last_written(const PassOutline& pass) const { return graph_.stages[pass.end_stage - 1].write().array; }

  const Home& home(ArrayId array) const {
    if (array == first_read(pass_)) return pass_.source;
    return array == last_written(pass_) ? pass_.target : exchanges_.at(array).home;
  }

  std::vector<Bound> live_bounds(const StageLayout& layout) const {
    return graph_.ring.precision.is_instrumented ? layout.bounds(Scope::grid) : std::vector<Bound>{};
  }

  StagePlan lower_stage(size_t s) {
    const Stage& stage = graph_.stages[s];
    StagePlan plan{.layout = layout(s).layout(), .is_complex = stage.is_complex};
    plan.load = access(layout(s), stage.read().array, stage.read().definitions);
    plan.load.live = live_bounds(layout(s));
    plan.set_aside = move_element_zero(s, stage.read());
    if (is_shuffled(s)) plan.shuffle = plan_shuffle(shuffled_run(graph_, s), layout(s - 1), layout(s));
    std::optional<Access> operand;
    for (const Step& step : stage.steps) {
      if (step.set_aside != kNoDim) operand = set_aside_access(layout(s), step.set_aside);
      if (step.kind == Step::Kind::spectrum) operand = filter_access(layout(s), stage.reads[step.operand]);
    }
    plan.operations = steps_.lower(layout(s), stage.steps, operand);
    plan.team = team(s);
    plan.row_threads = stage.row == kNoDim ? 0 : static_cast<int>(graph_.extent(stage.row));
    plan.store = access(layout(s), stage.write().array, stage.write().definitions);
    plan.put_back = move_element_zero(s, stage.write());
    if (graph_.ring.moduli() > 1) plan.row = row_in_batch(layout(s));
    return plan;
  }

  // Without a filter the row only picks a modulus, so its weights can be reduced modulo the count of moduli.
  Index row_in_batch(const StageLayout& layout) const {
    if (graph_.launch.has_segments) return {.is_wide = true, .terms = {{LaunchTerm::Kind::whole, layout.row_digits()}}};
    const bool has_filter =
        std::ranges::any_of(graph_.stages, [](const Stage& stage) { return stage.filter() != nullptr; });
    Sum row;
    int64_t weight = 1;
    for (auto dim = static_cast<Dim>(graph_.batch_axes); dim-- > 0;) {
      if (graph_.counts_fields(dim)) continue;
      row.push_back({dim, weight});
      weight *= graph_.extent(dim);
      if (!has_filter) weight %= graph_.ring.moduli();
    }
    Index index = layout.index(row, Scope::grid);
    index.is_wide = true;
    return index;
  }

  // Rows past the end of the batch still map to a valid filter, so the batch needs no bound here.
  Access filter_access(const StageLayout& layout, const Transfer& read) const {
    const Binding& filter = *graph_.arrays[read.array].binding;
    Access access = layout.access(resolve(filter.strides, read.definitions), filter.type.is_complex, filter.type.scalar,
                                  Scope::grid);
    access.buffer = Buffer::filter;
    if (graph_.ring.field) access.width = 1;
    access.alignment = std::min(access.bytes(), kWidestAccessBytes);
    access.bounds = layout.bounds(Scope::grid);
    std::erase_if(access.bounds, [](const Bound& bound) { return bound.limit == Bound::kBatch; });
    if (!filter.differs_by_row) return access;
    access.row = row_in_batch(layout);
    for (const Term& term : filter.strides)
      access.row_scalars = std::max(access.row_scalars, term.weight * graph_.extent(term.dim));
    return access;
  }

  Access access(const StageLayout& layout, ArrayId array, std::span<const Definition> definitions) {
    if (exchanges_.contains(array) && exchanges_.at(array).is_shuffle) return {.buffer = Buffer::warp};
    const Home& place = home(array);
    const Scope scope = place.space == Space::shared ? Scope::tile
                        : place.space == Space::fifo ? Scope::group
                                                     : Scope::grid;
    const Side side = place.space == Space::input ? Side::input : Side::output;
    Sum strides = place.strides;
    const std::optional<FieldChoice> field =
        is_callers(place.space) ? take_field(layout, definitions, side, strides) : std::nullopt;
    const Chain chain = resolve(strides, definitions);
    const bool is_complex = graph_.arrays[array].is_complex_in_memory();
    Access access = place.space != Space::inbox  ? layout.access(chain, is_complex, place.scalar, scope)
                    : array == first_read(pass_) ? inbox_load(context_, layout, chain, is_complex)
                                                 : inbox_store(context_, layout, definitions, is_complex);
    for (size_t i = 0; i < chain.links.size(); ++i) {
      const std::optional<Table>& table = chain.links[i].view->table;
      if (table) access.links[i].table = steps_.use(*table);
      access.links[i].operand = tensor_operand(graph_);
    }
    if (place.space == Space::inbox) return access;
    access.bounds = layout.bounds(scope);
    access.start = place.start;
    if (place.space != Space::shared) {
      describe_global(place, array, access);
      access.field = field;
      if (is_callers(place.space)) take_launch_sizes(graph_, layout, chain, side, access);
      if (graph_.arrays[array].steps() != nullptr) ends_.attach(layout, chain, graph_.arrays[array], access);
    } else if (exchanges_.at(array).second_buffer > 0) {
      access.offset.digits.push_back({Source::slot, 1, 0, exchanges_.at(array).second_buffer});
    }
    return access;
  }

  // Each of a caller's fields starts where a launch argument says, so this clears the stride that planning assumed.
  std::optional<FieldChoice> take_field(const StageLayout& layout, std::span<const Definition> definitions, Side side,
                                        Sum& strides) const {
    const auto term = std::ranges::find_if(strides, [&](const Term& each) { return graph_.counts_fields(each.dim); });
    if (term == strides.end()) return std::nullopt;
    term->weight = 0;
    if (graph_.extent(term->dim) == 1) return std::nullopt;
    return FieldChoice{side, layout.index(in_digits({{term->dim, 1}}, definitions), Scope::grid)};
  }

  bool reads_parts_of_lines() const {
    const std::vector<Dim>& lanes = layout(pass_.first_stage).item_order();
    const Share* const share = lanes.empty() ? nullptr : context_.tiling.find(lanes[0]);
    return share != nullptr && share->columns * bytes_of(pass_.source.scalar) < kLineBytes;
  }

  void describe_global(const Home& place, ArrayId array, Access& access) const {
    const bool is_load = array == first_read(pass_);
    const bool enters_launch = array == first_read(context_.launch.passes.front());
    const bool leaves_launch = array == last_written(context_.launch.passes.back());
    access.buffer = enters_launch ? Buffer::source : place.space == Space::fifo ? Buffer::fifo : Buffer::target;
    if (place.space == Space::fifo) access.offset.digits.push_back({Source::slot, 1, 0, context_.launch.slot_scalars});
    if (is_callers(place.space)) access.alignment = std::min(access.bytes(), kWidestAccessBytes);

    if (!enters_launch && !leaves_launch) {
      // Beside the caller's code, NVRTC splits a plain store of two of a frame's reals. It keeps an l2 one whole.
      access.caching = is_load || adds_frames_up(graph_.stages.back()) ? Caching::l2 : Caching::normal;
    } else if (context_.launch.is_clustered()) {
      // As measured: streaming slows a cluster's loads and its scattered stores, and quickens its other stores.
      if (!is_load && access.links.empty()) access.caching = Caching::streamed;
      if (is_load && !graph_.ring.is_complex && !graph_.ring.field && reads_parts_of_lines())
        access.caching = Caching::whole_lines;
    } else if (context_.launch.passes.size() > 1 || std::ranges::any_of(graph_.arrays, has_many_filters)) {
      // Keeps the data that passes through from pushing the intermediate, or the filters, out of L2.
      access.caching = Caching::streamed;
    }
  }

  // Rader's convolution leaves out element 0 of each line. This reserves shared memory to keep it in meanwhile.
  void reserve_set_aside(Dim line, const StageLayout& lines) {
    const int64_t start = round_up(shared_scalars_, 2);
    set_aside_[line] = {Space::shared, graph_.ring.compute, packed_strides(lines.item_order(), lines, 2), start};
    shared_scalars_ = start + 2 * lines.layout().items;
  }

  Access set_aside_access(const StageLayout& layout, Dim line) const {
    Access access{.scalar = graph_.ring.compute, .start = set_aside_.at(line).start};
    access.offset = layout.index(set_aside_.at(line).strides, Scope::tile);
    return access;
  }

  std::optional<Move> move_element_zero(size_t s, const Transfer& transfer) {
    const std::vector<Definition>& definitions = transfer.definitions;
    const Definition* const rader = transfer.find_view(View::Kind::permuted);
    if (rader == nullptr) return std::nullopt;
    const size_t depth = rader - definitions.data();
    const Chain cycle = resolve({{rader->whole, 1}}, std::span(definitions).subspan(depth));
    std::vector<Dim> others = layout(s).item_order();
    std::erase_if(others, [&](Dim dim) { return cycle.reach(dim).root != kNoDim; });
    const StageLayout lines = StageLayout(graph_, context_.tiling, context_.group, Stage{}, others, 1);
    // The two halves of a round trip may have other counts of lines, so each reserves its own.
    if (&transfer == &graph_.stages[s].read()) reserve_set_aside(rader->whole, lines);
    // Dropping the definitions from Rader's permutation on leaves the line's index at 0, which addresses that element.
    Move move{lines.layout(), access(lines, transfer.array, std::span(definitions).first(depth)),
              set_aside_access(lines, rader->whole)};
    if (&transfer == &graph_.stages[s].write()) std::swap(move.from, move.to);
    move.from.live = live_bounds(lines);
    return move;
  }

  const PassContext& context_;
  const Graph& graph_;
  const PassOutline& pass_;
  StepLowering steps_;
  std::vector<StageLayout> layouts_;
  std::map<ArrayId, Exchange> exchanges_;
  std::map<Dim, Home> set_aside_;
  int64_t shared_scalars_ = 0;
  EndLowering ends_{context_, steps_, shared_scalars_};
  int64_t team_start_ = 0;  // Where the current team's own buffer starts.
};

}  // namespace

LoweredPass lower_pass(const PassContext& context, Schedule& schedule) { return PassLowering(context, schedule).run(); }

}  // namespace wingbeat::engine
