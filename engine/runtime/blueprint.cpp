#include "engine/runtime/blueprint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/cost/prediction.hpp"
#include "engine/emit/emit.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/precision.hpp"
#include "engine/search/search.hpp"

namespace wingbeat::engine {
namespace {

std::string label_of(const Problem& problem) {
  const Convolution* const convolution = convolution_of(problem);
  const bool has_any_length = convolution != nullptr && problem.has_any_length;
  return fmt::format("{}-{}-{}", name_of(&transform_of(problem)),
                     fmt::join(has_any_length ? convolution->segment : lengths_of(problem.axes), "x"),
                     name_of(problem.type));
}

std::string_view name_of(Space space) {
  constexpr std::array<std::string_view, 4> kNames{"input", "output", "scratch", "second scratch"};
  return kNames.at(static_cast<size_t>(space));
}

// A block's work in one pass is Ud * Td independent units by Us * Ts stages. Units are counted in the stage that has
// the most.
std::string describe_unfolding(const LaunchPlan& launch, const PassPlan& pass) {
  const auto units = [](const Layout& layout) { return std::pair{layout.radix > 1, layout.items * layout.vector}; };
  const Layout widest = std::ranges::max(collect(pass.stages, &StagePlan::layout), {}, units);
  const int64_t threads = launch.team_threads();
  return fmt::format("    unfolding: Ud={} Td={} Us={} Ts={}\n", std::min(widest.items, threads),
                     ceil_div(widest.items, threads) * widest.vector * launch.options.tiles, launch.options.teams,
                     ceil_div(std::ssize(pass.stages), launch.options.teams));
}

// For each thread.
int estimated_registers(const LaunchPlan& launch, Scalar compute) {
  constexpr int64_t kForAddresses = 24;
  int64_t values = 0;
  for (const PassPlan& pass : launch.passes) {
    for (const StagePlan& stage : pass.stages) {
      const Layout& layout = stage.layout;
      values = std::max(values, ceil_div(layout.items, launch.team_threads()) * layout.vector * layout.radix *
                                    words_per_element(compute, stage.is_complex));
    }
  }
  const int64_t allowed = registers_allowed(launch.options.threads, launch.options.blocks);
  return static_cast<int>(std::min(round_up(values + values / 4 + kForAddresses, kRegisterStep), allowed));
}

std::string describe_launch(const LaunchPlan& launch, const Grid& grid) {
  std::string text =
      fmt::format("{} to {}, {} blocks of {} threads, {} bytes of shared memory\n", name_of(launch.source),
                  launch.only_measures() ? "the groups' absmax" : name_of(launch.target), grid.blocks,
                  launch.options.threads, launch.shared_bytes);
  for (size_t p = 0; p < launch.passes.size(); ++p) {
    const auto radices = collect(launch.passes[p].stages, [](const StagePlan& stage) { return stage.layout.radix; });
    text += fmt::format("  pass {}: radices {}, {} column{} a tile\n", p + 1, fmt::join(radices, " "),
                        launch.passes[p].columns, launch.passes[p].columns == 1 ? "" : "s");
    text += describe_unfolding(launch, launch.passes[p]);
  }
  if (launch.is_clustered())
    text += fmt::format("  joined through clusters of {} blocks: {} groups\n", launch.options.cluster, grid.groups);
  if (launch.waves > 0) text += "  resident: only some of the blocks start, and each fetches its next tile ahead\n";
  if (launch.is_joined()) {
    text += fmt::format("  joined through L2: {} groups of {} bytes, a lag of {}", grid.groups, launch.group_bytes,
                        grid.pipeline.lag);
    text += grid.pipeline.slots > 0 ? fmt::format(", a FIFO of {} slots\n", grid.pipeline.slots) : "\n";
  }
  return text;
}

std::string describe_resources(const Blueprint& blueprint, size_t index) {
  const LaunchPlan& launch = blueprint.schedule.launches[index];
  const KernelResources compiled = blueprint.compiled.empty() ? KernelResources{} : blueprint.compiled[index];
  const bool is_known = compiled.registers > 0;
  const int registers = is_known ? compiled.registers : estimated_registers(launch, blueprint.schedule.ring.compute);
  const int64_t warps = ceil_div(launch.options.threads, kWarpThreads);
  const int64_t by_registers = kRegistersPerLane / round_up(registers, kRegisterStep) * kSchedulersPerSm / warps;
  const int64_t blocks =
      std::min<int64_t>(by_registers, resident_blocks(blueprint.spec, launch.options.threads, launch.shared_bytes));
  return fmt::format("  registers: {} a thread, {}\n  occupancy: {}%, {} block{} an SM\n", registers,
                     is_known ? fmt::format("{} bytes spilled", compiled.spilled_bytes) : "estimated",
                     100 * blocks * warps * kWarpThreads / blueprint.spec.threads_per_sm, blocks,
                     blocks == 1 ? "" : "s");
}

Choice within_clusters(Choice choice, const Problem& form, const DeviceSpec& spec) {
  if (largest_cluster_of(choice.mapping) <= spec.largest_cluster) return choice;
  DeviceSpec whole = spec;
  whole.largest_cluster = kLargestCluster;
  const Graph graph = lowered_form(form, choice.mapping, whole).graph;
  choice.mapping = without_clusters(std::move(choice.mapping), graph);
  choice.reason += "; its clusters are too large for this device, so it hands over through L2";
  return choice;
}

}  // namespace

int largest_cluster_of(const Mapping& mapping) {
  int largest = 1;
  for (const LaunchOptions& launch : mapping.launches) largest = std::max(largest, launch.cluster);
  return largest;
}

std::string_view name_of(MappingOrigin origin) {
  constexpr std::array<std::string_view, 4> kNames{"model", "calibration", "tuning", "explicit"};
  return kNames.at(static_cast<size_t>(origin));
}

Choice default_choice(Mapping mapping, const Problem& form, const DeviceSpec& spec) {
  const bool is_calibrated = machine_for(spec, form).is_calibrated;
  return {
      std::move(mapping), is_calibrated ? MappingOrigin::calibration : MappingOrigin::model,
      fmt::format("the cost model, {} sm_{}, found none quicker",
                  is_calibrated ? "calibrated for" : "with no calibration for this arithmetic on", spec.architecture)};
}

Blueprint make_blueprint(const Problem& problem, const Problem& form, const DeviceSpec& spec, const Choice& wanted) {
  const Choice choice = within_clusters(wanted, form, spec);
  auto [generic, graph, schedule] = lowered_form(form, choice.mapping, spec);
  Blueprint blueprint{
      .problem = problem,
      .form = form,
      .mapping = to_text(choice.mapping),
      .origin = choice.origin,
      .reason = choice.reason,
      .schedule = std::move(schedule),
      .sizes = generic->sizes,
      .spec = spec,
  };
  blueprint.grids = make_grids(blueprint.schedule, transform_count(form) > 0 ? graph.extent(kBatchDim) : 0,
                               form.op->scale(form), spec);
  blueprint.workspace_bytes = blueprint.grids.workspace_bytes;
  if (transform_count(form) > 0)
    blueprint.predicted_seconds =
        Prediction(std::move(graph), choice.mapping).seconds(machine_for(spec, form), blueprint.schedule);
  for (const LaunchPlan& launch : blueprint.schedule.launches) {
    blueprint.kernels.push_back({label_of(generic->problem), emit_kernel(blueprint.schedule, launch),
                                 launch.row_threads, launch.options.cluster, launch.waves,
                                 /*awaits_earlier_work=*/true});
  }
  return blueprint;
}

Blueprint make_blueprint(const Problem& problem, const DeviceSpec& spec, std::string_view mapping) {
  const Problem form = planning_form(problem);
  return make_blueprint(problem, form, spec,
                        mapping.empty() ? default_choice(best_mapping(form, machine_for(spec, form)), form, spec)
                                        : Choice{parse_mapping(mapping)});
}

std::optional<Blueprint> without_clusters(const Blueprint& blueprint) {
  if (std::ranges::none_of(blueprint.schedule.launches, &LaunchPlan::is_clustered)) return std::nullopt;
  DeviceSpec spec = blueprint.spec;
  spec.largest_cluster = 1;
  return make_blueprint(blueprint.problem, blueprint.form, spec,
                        {parse_mapping(blueprint.mapping), blueprint.origin, blueprint.reason});
}

std::string describe(const Blueprint& blueprint) {
  std::string text = fmt::format("problem: {}\nmapping: {}\norigin: {}\nwhy: {}\npredicted time: {:.1f} us\n",
                                 to_text(blueprint.problem), blueprint.mapping, name_of(blueprint.origin),
                                 blueprint.reason, blueprint.predicted_seconds * 1e6);
  for (size_t l = 0; l < blueprint.grids.launches.size(); ++l) {
    const LaunchPlan& launch = blueprint.schedule.launches[l].form_for(blueprint.sizes.allowed_vector);
    text += fmt::format("launch {}: {}", l + 1, describe_launch(launch, blueprint.grids.launches[l]));
    text += describe_resources(blueprint, l);
  }
  return text + fmt::format("arithmetic: {}\ntables: {} bytes\nworkspace: {} bytes\n",
                            is_emulated(blueprint.problem.precision)
                                ? compute_name(blueprint.problem)
                                : std::string(name_of(blueprint.schedule.ring.compute)),
                            blueprint.schedule.table_bytes, blueprint.workspace_bytes);
}

std::vector<std::string> candidate_mappings(const Problem& problem, const DeviceSpec& spec) {
  return collect(ranked_mappings(planning_form(problem), machine_for(spec, problem)),
                 [](const Mapping& mapping) { return to_text(mapping); });
}

}  // namespace wingbeat::engine
