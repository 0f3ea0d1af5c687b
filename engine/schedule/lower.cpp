// A mapping checked against its graph and the device, and turned into a schedule.
#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/schedule/design_points.hpp"
#include "engine/schedule/ends.hpp"
#include "engine/schedule/lowering.hpp"

namespace wingbeat::engine {
namespace {

void check_range(std::string_view name, int value, int least, int most) {
  if (value < least || value > most) reject("{}={} is outside {} to {}", name, value, least, most);
}

void check_options(const Mapping& mapping, const DeviceSpec& spec) {
  if (mapping.launches.size() > kMaxLaunches) reject("a mapping has {} launches at most", kMaxLaunches);
  check_range("keep", mapping.keep, 0, 1);
  for (const PassOptions& pass : mapping.passes) {
    check_range("columns", pass.columns, 1, kMaxTileElements);
    check_range("split", pass.split, 0, kMaxTableKib);
    if (pass.vector > 8 || !is_power_of_two(pass.vector)) reject("vector= takes 1, 2, 4 or 8");
  }
  for (const LaunchOptions& launch : mapping.launches) {
    check_range("threads", launch.threads, 1, std::min(kMaxThreads, spec.threads_per_sm));
    const auto warps_threads = static_cast<int>(round_up(launch.threads, kWarpThreads));
    check_range("blocks", launch.blocks, 1, std::min(spec.blocks_per_sm, spec.threads_per_sm / warps_threads));
    check_range("prefetch", launch.prefetch, 0, 1000);
    check_range("preload", launch.preload, 0, 1);
    check_range("resident", launch.resident, 0, 1000);
    check_range("ring", launch.fifo, 0, 1);
    check_range("lag", launch.lag, 1, 1000);
    check_range("teams", launch.teams, 1, kMaxTeams);
    check_range("tiles", launch.tiles, 1, 1 << 16);
  }
}

void check_tile(const Graph& graph, const PassOutline& pass, const Tiling& tiling, int threads, int architecture) {
  const auto has_quad = [](const Stage& stage) { return stage.quad != kNoDim; };
  if (std::ranges::any_of(pass.stages(graph), has_quad) &&
      (architecture < kFirstTensorArchitecture || threads % kWarpThreads != 0 ||
       !fills_tensor_tiles(graph, pass, tiling))) {
    reject("tensor cores need sm_80, whole warps, and a fastest digit that fills the tile in sixteens");
  }
  for (const Stage& stage : pass.stages(graph)) {
    const auto elements = double(tiling.columns() * pass.elements_per_column(graph, stage.digits));
    const double words = elements / threads * words_per_element(graph.ring.compute, stage.is_complex);
    if (elements > kMaxTileElements || words > kMaxDataRegisters) {
      reject("a tile of {} elements is too much for {} threads' registers: cut it with + or |, or use fewer columns",
             elements, threads);
    }
  }
}

int row_threads_of(const LaunchPlan& launch) {
  int threads = 0;
  for (const PassPlan& pass : launch.passes) {
    for (const StagePlan& stage : pass.stages) {
      if (stage.row_threads == 0) continue;
      if (threads != 0 && threads != stage.row_threads)
        reject("each cufftdx of one launch needs the same count of threads");
      threads = stage.row_threads;
    }
  }
  return threads;
}

std::map<Dim, int64_t> held_extents(const std::vector<GroupDigit>& group, const Tiling& reader) {
  std::map<Dim, int64_t> extents;
  for (const GroupDigit& digit : group) extents[digit.dim] = digit.span;
  if (const Share* const dealt = reader.find(reader.dealt)) extents[dealt->dim] = dealt->columns;
  return extents;
}

void size_groups(const Graph& graph, const std::vector<GroupDigit>& group, LaunchPlan& plan) {
  for (const GroupDigit& digit : group) {
    if (digit.dim == kBatchDim) plan.batch_step = digit.span;
    if (digit.dim != kBatchDim) plan.groups_per_batch_step *= digit.count;
  }
  for (const PassPlan& pass : plan.passes) {
    const StagePlan& stage = pass.stages.back();
    const int64_t elements = pass.tiles * stage.layout.items * stage.layout.vector * stage.layout.radix;
    plan.group_bytes = std::max(plan.group_bytes, elements * (stage.is_complex ? 2 : 1) * bytes_of(graph.ring.compute));
  }
}

// A strip's own columns stay together, and so do tiles that load the same values.
int64_t strip_run(const LaunchPlan& plan, const std::vector<GroupDigit>& group, const Tiling& first) {
  int64_t run = 1;
  for (const GroupDigit& digit : group) {
    if (digit.dim != kStripDim && !first.find(digit.dim)->repeats) break;
    run *= digit.count;
  }
  return run < plan.groups_per_batch_step && plan.waves == 0 && plan.options.teams == 1 ? run : 0;
}

void add_prefetch(const Graph& graph, const PassOutline& pass, const Tiling& tiling, LaunchPlan& plan) {
  StagePlan& first = plan.passes[0].stages[0];
  if (first.load.end && !first.load.end->steps->has_buffer) return;
  if (!plan.is_joined())
    plan.stretch_bytes = group_stretch(graph, pass, tiling) * bytes_of(first.load.scalar) / plan.options.cluster;
  if (plan.stretch_bytes > 0) first.prefetch = Prefetch::stretch;
  // A second run of the load would be counted too.
  if (plan.stretch_bytes == 0 && !graph.ring.precision.is_instrumented) first.prefetch = Prefetch::tile;
}

// A block would otherwise wait for DRAM in the middle of its work. Filters that fill half of L2 stay there, and a job
// that prefetched those took 16% longer.
void add_filter_prefetch(const DeviceSpec& spec, LaunchPlan& plan) {
  if (plan.passes.size() > 1 || plan.source != Space::input || plan.target != Space::output) return;
  std::vector<StagePlan>& stages = plan.passes[0].stages;
  for (const StagePlan& stage : stages) {
    const auto product = std::ranges::find(stage.operations, Operation::Kind::spectrum, &Operation::kind);
    if (product == stage.operations.end()) continue;
    const Access& filter = *product->operand;
    const auto is_blocks = [](const IndexDigit& digit) { return digit.source == Source::group; };
    if (filter.row_scalars > 0 && filter.row.terms.empty() && std::ranges::all_of(filter.row.digits, is_blocks))
      stages[0].filter_prefetch = {filter, spec.l2_bytes * 3 / 4 / (filter.row_scalars * bytes_of(filter.scalar))};
  }
}

// A block that others wait for, or that has more tiles to do, cannot leave early. A cluster's leave together.
std::optional<Bound> width_to_skip_by(const LaunchPlan& launch) {
  if (launch.is_joined() || launch.waves > 0 || launch.options.teams > 1) return std::nullopt;
  const std::vector<Bound>& bounds = launch.passes[0].stages[0].load.bounds;
  const auto strips = std::ranges::find(bounds, Bound::kStrips, &Bound::limit);
  return strips != bounds.end() && strips->columns > 0 ? std::optional(*strips) : std::nullopt;
}

// Counting needs more registers, and spills around its calls take several times as long, so it asks for fewer blocks.
int blocks_for_counting(const LaunchOptions& options) {
  constexpr int kLeastRegisters = 128;
  return std::clamp(kRegistersPerSm / kLeastRegisters / options.threads, 1, (options.blocks + 1) / 2);
}

LaunchPlan lower_launch(const Graph& graph, const LaunchOutline& launch, std::span<const PassOptions> options,
                        std::span<const Tiling> tilings, const std::vector<GroupDigit>& group,
                        const LaunchOptions& launch_options, const DeviceSpec& spec, Schedule& schedule) {
  LaunchPlan plan{.options = launch_options,
                  .source = launch.passes.front().source.space,
                  .target = launch.passes.back().target.space};
  const int64_t ticket_bytes = launch.passes.size() > 1                  ? kTicketBytes
                               : launch_options.handoff == HandOff::flag ? kFlagBytes
                                                                         : 0;
  int64_t shared_bytes = graph.ring.precision.is_instrumented ? kLineBytes : 0;  // Where a block adds up its counts.
  for (size_t p = 0; p < launch.passes.size(); ++p) {
    const int64_t limit = spec.shared_bytes_per_block - ticket_bytes;
    LoweredPass lowered = lower_pass({graph, launch, launch.passes[p], tilings[p], group, options[p],
                                      plan.team_threads(), limit, launch_options.teams, tilings.data() + p + 1},
                                     schedule);
    shared_bytes = std::max(shared_bytes, round_up(lowered.shared_bytes, kTicketBytes));
    plan.passes.push_back(std::move(lowered.plan));
  }
  plan.exchange_bytes = static_cast<int>(shared_bytes);
  if (launch.is_clustered()) shared_bytes = place_inbox(graph, launch, tilings, shared_bytes, plan);
  if (shared_bytes + ticket_bytes > spec.shared_bytes_per_block) {
    reject("a tile needs {} bytes of shared memory, and sm_{} has {}", shared_bytes + ticket_bytes, spec.architecture,
           spec.shared_bytes_per_block);
  }
  plan.least_blocks =
      graph.ring.precision.is_instrumented ? blocks_for_counting(launch_options) : launch_options.blocks;
  if (launch_options.prefetch > 0) {
    add_prefetch(graph, launch.passes[0], tilings[0], plan);
    add_filter_prefetch(typical_card(spec.architecture).spec, plan);
  }
  plan.row_threads = row_threads_of(plan);
  plan.ticket_byte = static_cast<int>(shared_bytes);
  plan.shared_bytes = static_cast<int>(shared_bytes + ticket_bytes);
  size_groups(graph, group, plan);
  plan.slot_bytes = launch.slot_scalars * bytes_of(graph.ring.compute);
  if (launch_options.resident > 0) make_resident(graph, launch, schedule, spec, plan);
  if (launch_options.preload != 0) preload_tables(schedule, spec, plan);
  if (graph.launch.has_strips) plan.strip_run = strip_run(plan, group, tilings[0]);
  if (graph.launch.has_any_width) plan.width = width_to_skip_by(plan);
  return plan;
}

// Whatever is touched for the last time is the first to leave L2, so the end of each launch's result is still there for
// the next.
void keep_hand_overs(Schedule& schedule) {
  for (LaunchPlan& launch : schedule.launches) {
    if (!launch.is_clustered()) launch.passes.front().stages.front().load.caching = Caching::streamed;
    launch.passes.back().stages.back().store.caching =
        &launch == &schedule.launches.back() ? Caching::streamed : Caching::normal;
  }
}

// The caller's input need not be reduced modulo p. The first stage that computes reduces it, unless that stage starts
// by multiplying every value, which accepts any word. 64-bit words for a 32-bit prime are reduced as they are loaded.
void take_callers_words(StagePlan& stage, const Operation& first, Schedule& schedule) {
  const Field& field = *schedule.ring.field;
  StagePlan& taker = field.has_small_prime ? schedule.launches[0].passes[0].stages[0] : stage;
  taker.intake = field.takes_signed_words ? Intake::signed_words : Intake::unsigned_words;
  taker.reduces_as_it_loads = field.has_small_prime;
  stage.entry = first.is_scaled || first.kind == Operation::Kind::filter ? Form::any : Form::small;
}

// Chooses how far values are reduced on their way into each stage. A product takes any value; a sum needs small ones.
void choose_forms(Schedule& schedule) {
  StagePlan* previous = nullptr;
  for (LaunchPlan& launch : schedule.launches) {
    for (PassPlan& pass : launch.passes) {
      for (StagePlan& stage : pass.stages) {
        const auto first = std::ranges::find_if(
            stage.operations, [](const Operation& step) { return step.kind != Operation::Kind::reverse_bits; });
        if (first == stage.operations.end()) continue;
        stage.exit = Form::callers;
        if (previous == nullptr) {
          take_callers_words(stage, *first, schedule);
        } else {
          const bool adds_first =
              first->kind == Operation::Kind::dft || (first->kind == Operation::Kind::layers && first->sign > 0);
          stage.entry = previous->exit = adds_first ? Form::small : Form::any;
        }
        previous = &stage;
      }
    }
  }
}

Schedule schedule_of(const Graph& graph, const Mapping& mapping, const DeviceSpec& spec) {
  check_options(mapping, spec);
  check_design_points(graph, mapping, spec);

  // The tiling depends on the arrays' strides, and a FIFO's strides depend on the tiling, so the outline is made twice.
  std::vector<Tiling> tilings;
  std::vector<std::vector<GroupDigit>> groups;
  HeldExtents held;
  for (const LaunchOutline& launch : make_outline(graph, mapping.launches).launches) {
    const LaunchOptions& options = mapping.launches.at(groups.size());
    const std::span passes = std::span(mapping.passes).subspan(tilings.size());
    check_design_points(graph, launch, passes, options);
    check_cluster(graph, launch, passes, options, spec);
    std::vector<Tiling> own = tilings_of(graph, launch, passes, options);
    groups.push_back(form_groups(graph, own));
    for (size_t p = 0; p < own.size(); ++p) {
      check_tile(graph, launch.passes[p], own[p], options.threads / options.teams, spec.architecture);
      if (p > 0) held[launch.passes[p].first_stage] = held_extents(groups.back(), own[p]);
    }
    std::ranges::move(own, std::back_inserter(tilings));
  }
  const Outline outline = make_outline(graph, mapping.launches, held);

  Schedule schedule{
      .ring = graph.ring, .multiply = mapping.multiply, .gain = graph.gain, .takes_sizes = graph.launch.row_axes > 0};
  schedule.between = graph.between;
  schedule.takes_fields = graph.between && std::ranges::max(graph.between->fields) > 1;
  if (graph.ring.field) schedule.table_bytes = 2 * kLineBytes;  // The field's own constants.
  size_t first_pass = 0;
  for (size_t l = 0; l < outline.launches.size(); ++l) {
    schedule.launches.push_back(lower_launch(graph, outline.launches[l], std::span(mapping.passes).subspan(first_pass),
                                             std::span(tilings).subspan(first_pass), groups[l], mapping.launches[l],
                                             spec, schedule));
    first_pass += outline.launches[l].passes.size();
  }
  for (size_t i = 0; i < schedule.scratch_bytes.size(); ++i) {
    schedule.scratch_bytes.at(i) = outline.scratch_scalars.at(i) * bytes_of(graph.ring.compute);
  }
  schedule.table_bytes *= graph.ring.moduli();
  if (mapping.keep != 0) keep_hand_overs(schedule);
  if (graph.ring.field) choose_forms(schedule);
  add_scaling(schedule, graph.growth);
  add_measuring_launch(schedule);
  for (LaunchPlan& launch : schedule.launches) synchronise(launch, graph.is_in_place);
  return schedule;
}

}  // namespace

// Vectors gain a tenth on a matrix's columns, but need a width that they divide. A kernel for any width has both forms.
Schedule lower(const Graph& graph, const Mapping& mapping, const DeviceSpec& spec) {
  Schedule schedule = schedule_of(graph, mapping, spec);
  const auto has_vectors = [](const LaunchPlan& launch) { return launch.longest_vector() > 1; };
  if (!graph.launch.has_any_width || std::ranges::none_of(schedule.launches, has_vectors)) return schedule;
  Graph ragged = graph;
  ragged.launch.has_strip_vectors = false;
  Schedule general = schedule_of(ragged, mapping, spec);
  for (size_t l = 0; l < general.launches.size(); ++l) {
    LaunchPlan& launch = general.launches[l];
    if (launch.vectors() == schedule.launches[l].vectors()) continue;
    launch.shared_bytes = std::max(launch.shared_bytes, schedule.launches[l].shared_bytes);
    launch.with_vectors = std::make_shared<LaunchPlan>(std::move(schedule.launches[l]));
  }
  return general;
}

}  // namespace wingbeat::engine
