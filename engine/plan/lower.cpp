// A mapping checked against the problem and the device, and turned into a schedule.
#include <algorithm>
#include <cstdlib>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/plan/design_points.hpp"
#include "engine/plan/ends.hpp"
#include "engine/plan/limits.hpp"
#include "engine/plan/lower_pass.hpp"
#include "engine/plan/scaling.hpp"
#include "engine/problem/ntt.hpp"

namespace wingbeat::engine {
namespace {

void check_range(std::string_view name, int value, int least, int most) {
  if (value < least || value > most) reject("{}={} is outside {} to {}", name, value, least, most);
}

void check_options(const Mapping& mapping, const DeviceSpec& spec) {
  if (mapping.launches.size() > kMaxLaunches) reject("a mapping has {} launches at most", kMaxLaunches);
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
    check_range("ring", launch.ring, 0, 1);
    check_range("lag", launch.lag, 1, 1000);
    check_range("teams", launch.teams, 1, kMaxTeams);
    check_range("tiles", launch.tiles, 1, 1 << 16);
  }
}

void check_tile(const Flow& flow, const PassOutline& pass, const Tiling& tiling, int threads, int architecture) {
  const auto has_quad = [](const Stage& stage) { return stage.quad != kNoDim; };
  if (std::any_of(&flow.stages[pass.first_stage], flow.stages.data() + pass.end_stage, has_quad) &&
      (architecture < kFirstTensorArchitecture || threads % kWarpThreads != 0 ||
       !fills_tensor_tiles(flow, pass, tiling))) {
    reject("tensor cores need sm_80, whole warps, and a fastest digit that fills the tile in sixteens");
  }
  for (size_t s = pass.first_stage; s < pass.end_stage; ++s) {
    const auto elements = double(tiling.columns() * pass.elements_per_column(flow, flow.stages[s].digits));
    const double words = elements / threads * words_per_element(flow.compute, flow.stages[s].is_complex);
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

LaunchPlan lower_launch(const Flow& flow, const LaunchOutline& launch, std::span<const PassOptions> options,
                        std::span<const Tiling> tilings, const std::vector<GroupDigit>& group,
                        const LaunchOptions& launch_options, const DeviceSpec& spec, Schedule& schedule) {
  LaunchPlan plan{.options = launch_options,
                  .source = launch.passes.front().source.space,
                  .target = launch.passes.back().target.space};
  const int64_t ticket_bytes = launch.passes.size() > 1                  ? kTicketBytes
                               : launch_options.handoff == HandOff::flag ? kFlagBytes
                                                                         : 0;
  int64_t shared_bytes = flow.precision.is_instrumented ? kLineBytes : 0;  // Where a block adds up its counts.
  for (size_t p = 0; p < launch.passes.size(); ++p) {
    const int64_t limit = spec.shared_bytes_per_block - ticket_bytes;
    LoweredPass lowered = lower_pass({flow, launch, launch.passes[p], tilings[p], group, options[p],
                                      plan.team_threads(), limit, launch_options.teams},
                                     schedule);
    shared_bytes = std::max(shared_bytes, round_up(lowered.shared_bytes, kTicketBytes));
    plan.passes.push_back(std::move(lowered.plan));
  }
  if (shared_bytes + ticket_bytes > spec.shared_bytes_per_block) {
    reject("a tile needs {} bytes of shared memory, and sm_{} has {}", shared_bytes + ticket_bytes, spec.architecture,
           spec.shared_bytes_per_block);
  }
  plan.row_threads = row_threads_of(plan);
  plan.ticket_byte = static_cast<int>(shared_bytes);
  plan.shared_bytes = static_cast<int>(shared_bytes + ticket_bytes);
  for (const GroupDigit& digit : group) {
    if (digit.dim == kBatchDim) plan.batch_step = digit.span;
    if (digit.dim != kBatchDim) plan.groups_per_batch_step *= digit.count;
  }
  for (const PassPlan& pass : plan.passes) {
    const StagePlan& stage = pass.stages.back();
    const int64_t elements = pass.tiles * stage.layout.items * stage.layout.vector * stage.layout.radix;
    plan.group_bytes = std::max(plan.group_bytes, elements * (stage.is_complex ? 2 : 1) * bytes_of(flow.compute));
  }
  plan.slot_bytes = launch.slot_scalars * bytes_of(flow.compute);
  return plan;
}

// The caller's words are reduced by the first stage that computes, and not at all where it multiplies each of them.
// Only 64-bit words for a small prime are reduced sooner, as they are loaded.
void take_callers_words(StagePlan& stage, const Operation& first, Schedule& schedule) {
  const Problem& problem = schedule.problem;
  const bool has_small_prime = problem.type == Scalar::u64 && std::ranges::min(problem.ntt.moduli).bits() <= 32;
  StagePlan& taker = has_small_prime ? schedule.launches[0].passes[0].stages[0] : stage;
  taker.intake = has_signed_input(problem) ? Intake::signed_words : Intake::unsigned_words;
  taker.reduces_as_it_loads = has_small_prime;
  stage.entry = first.is_scaled || first.kind == Operation::Kind::filter ? Form::any : Form::small;
}

// Chooses how far values are reduced on their way into each stage. A product takes any value; a DFT needs small ones.
void choose_forms(Schedule& schedule) {
  StagePlan* previous = nullptr;
  for (LaunchPlan& launch : schedule.launches) {
    for (PassPlan& pass : launch.passes) {
      for (StagePlan& stage : pass.stages) {
        const auto first = std::find_if(stage.operations.begin(), stage.operations.end(), [](const Operation& step) {
          return step.kind != Operation::Kind::reverse_bits;
        });
        if (first == stage.operations.end()) continue;
        stage.exit = Form::callers;
        if (previous == nullptr) {
          take_callers_words(stage, *first, schedule);
        } else {
          stage.entry = previous->exit = first->kind == Operation::Kind::dft ? Form::small : Form::any;
        }
        previous = &stage;
      }
    }
  }
}

}  // namespace

Problem planning_form(const Problem& problem) {
  Problem form = normalised(problem);
  // How many filters there are is a launch argument.
  if (form.convolution) form.convolution->filters = std::min<int64_t>(form.convolution->filters, 2);
  const Axis outer = form.batch[0];
  const auto encloses_batch = [&](const Axis& axis) {
    return axis.length > 1 && (std::abs(axis.input_stride) > std::abs(outer.input_stride) ||
                               std::abs(axis.output_stride) > std::abs(outer.output_stride));
  };
  if (outer.length > 1 && std::any_of(form.axes.begin(), form.axes.end(), encloses_batch)) {
    form.batch.insert(form.batch.begin(), Axis{1, 0, 0});
  }
  return form;
}

Schedule lower(const Problem& problem, const Mapping& mapping, const DeviceSpec& spec) {
  check_options(mapping, spec);
  const Flow flow = make_flow(problem, mapping.formula, mapping.arithmetic, mapping.cross);
  check_design_points(problem, mapping, flow, spec);

  // Columns follow from the order of strides, and a ring's strides from the columns, so the outline is made twice.
  std::vector<Tiling> tilings;
  std::vector<std::vector<GroupDigit>> groups;
  GroupExtents group_extents;
  for (const LaunchOutline& launch : make_outline(problem, flow, mapping.launches).launches) {
    const LaunchOptions& options = mapping.launches.at(groups.size());
    check_design_points(flow, launch, std::span(mapping.passes).subspan(tilings.size()), options);
    for (const PassOutline& pass : launch.passes) {
      tilings.push_back(ColumnOrder(flow, pass).take(mapping.passes.at(tilings.size()).columns));
      check_tile(flow, pass, tilings.back(), options.threads / options.teams, spec.architecture);
    }
    groups.push_back(form_groups(flow, std::span(tilings).last(launch.passes.size())));
    group_extents.emplace_back();
    for (const GroupDigit& digit : groups.back()) group_extents.back()[digit.dim] = digit.span;
  }
  const Outline outline = make_outline(problem, flow, mapping.launches, group_extents);

  Schedule schedule{.compute = flow.compute,
                    .field = flow.field,
                    .multiply = mapping.multiply,
                    .gain = flow.gain,
                    .problem = problem};
  if (flow.field) schedule.table_bytes = 2 * kLineBytes;  // The field's own constants.
  size_t first_pass = 0;
  for (size_t l = 0; l < outline.launches.size(); ++l) {
    schedule.launches.push_back(lower_launch(flow, outline.launches[l], std::span(mapping.passes).subspan(first_pass),
                                             std::span(tilings).subspan(first_pass), groups[l], mapping.launches[l],
                                             spec, schedule));
    first_pass += outline.launches[l].passes.size();
  }
  for (size_t i = 0; i < schedule.scratch_bytes.size(); ++i) {
    schedule.scratch_bytes.at(i) = outline.scratch_scalars.at(i) * bytes_of(flow.compute);
  }
  schedule.table_bytes *= flow.moduli;
  if (flow.field) choose_forms(schedule);
  add_scaling(schedule);
  add_measuring_launch(schedule);
  return schedule;
}

}  // namespace wingbeat::engine
