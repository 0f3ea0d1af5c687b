#include "engine/runtime/blueprint.hpp"

#include <fmt/format.h>

#include <array>

#include "engine/common/error.hpp"
#include "engine/cost/footprint.hpp"
#include "engine/cost/prediction.hpp"
#include "engine/emit/emit.hpp"
#include "engine/operators/transform.hpp"
#include "engine/problem/precision.hpp"
#include "engine/schedule/ends.hpp"

namespace wingbeat::engine {
namespace {

std::string label_of(const Problem& problem) {
  std::vector<int64_t> lengths;
  for (const Axis& axis : problem.axes) lengths.push_back(axis.length);
  return fmt::format("{}-{}-{}", name_of(&transform_of(problem)), fmt::join(lengths, "x"), name_of(problem.type));
}

std::string_view name_of(Space space) {
  constexpr std::array<std::string_view, 4> kNames{"input", "output", "scratch", "second scratch"};
  return kNames.at(static_cast<size_t>(space));
}

std::string describe_launch(const LaunchPlan& launch, const Grid& grid) {
  std::string text =
      fmt::format("{} to {}, {} blocks of {} threads, {} bytes of shared memory\n", name_of(launch.source),
                  launch.only_measures() ? "the groups' absmax" : name_of(launch.target), grid.blocks,
                  launch.options.threads, launch.shared_bytes);
  for (size_t p = 0; p < launch.passes.size(); ++p) {
    std::vector<int> radices;
    for (const StagePlan& stage : launch.passes[p].stages) radices.push_back(stage.layout.radix);
    text += fmt::format("  pass {}: radices {}, {} column{} a tile\n", p + 1, fmt::join(radices, " "),
                        launch.passes[p].columns, launch.passes[p].columns == 1 ? "" : "s");
    const Unfolding unfolding = unfolding_of(launch, launch.passes[p]);
    text += fmt::format("    unfolding: Ud={} Td={} Us={} Ts={}\n", unfolding.units_at_once, unfolding.units_in_turn,
                        unfolding.stages_at_once, unfolding.stages_in_turn);
  }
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
  const Occupancy occupancy = occupancy_of(launch, registers, blueprint.spec);
  return fmt::format("  registers: {} a thread, {}\n  occupancy: {}%, {} block{} an SM\n", registers,
                     is_known ? fmt::format("{} bytes spilled", compiled.spilled_bytes) : "estimated",
                     occupancy.percent, occupancy.blocks, occupancy.blocks == 1 ? "" : "s");
}

}  // namespace

std::string_view name_of(MappingOrigin origin) {
  constexpr std::array<std::string_view, 4> kNames{"model", "calibration", "tuning", "explicit"};
  return kNames.at(static_cast<size_t>(origin));
}

Choice default_choice(Mapping mapping, const Problem& form, const DeviceSpec& spec) {
  const bool is_calibrated = machine_for(spec, form).is_calibrated;
  return {std::move(mapping), is_calibrated ? MappingOrigin::calibration : MappingOrigin::model,
          fmt::format("the cost model, {}calibrated for sm_{}, found none quicker",
                      is_calibrated ? "" : "which is not ", spec.architecture)};
}

Blueprint make_blueprint(const Problem& problem, const Problem& form, const DeviceSpec& spec, const Choice& choice) {
  Graph graph = graph_of(form, choice.mapping);
  Blueprint blueprint{
      .problem = problem,
      .form = form,
      .mapping = to_text(choice.mapping),
      .origin = choice.origin,
      .reason = choice.reason,
      .schedule = lower(graph, choice.mapping, spec),
      .spec = spec,
  };
  blueprint.grids =
      make_grids(blueprint.schedule, transform_count(form) > 0 ? form.batch[0].length : 0, form.op->scale(form), spec);
  blueprint.workspace_bytes = blueprint.grids.workspace_bytes;
  if (transform_count(form) > 0)
    blueprint.predicted_seconds =
        Prediction(std::move(graph), choice.mapping).seconds(machine_for(spec, form), blueprint.schedule);
  for (const LaunchPlan& launch : blueprint.schedule.launches) {
    blueprint.kernels.push_back({label_of(form), emit_kernel(blueprint.schedule, launch), launch.row_threads});
  }
  return blueprint;
}

Blueprint make_blueprint(const Problem& problem, const DeviceSpec& spec, std::string_view mapping) {
  const Problem form = planning_form(problem);
  return make_blueprint(problem, form, spec,
                        mapping.empty() ? default_choice(best_mapping(form, machine_for(spec, form)), form, spec)
                                        : Choice{parse_mapping(mapping)});
}

std::string describe(const Blueprint& blueprint) {
  std::string text = fmt::format("problem: {}\nmapping: {}\norigin: {}\nwhy: {}\npredicted time: {:.1f} us\n",
                                 to_text(blueprint.problem), blueprint.mapping, name_of(blueprint.origin),
                                 blueprint.reason, blueprint.predicted_seconds * 1e6);
  for (size_t l = 0; l < blueprint.grids.launches.size(); ++l) {
    text += fmt::format("launch {}: {}", l + 1,
                        describe_launch(blueprint.schedule.launches[l], blueprint.grids.launches[l]));
    text += describe_resources(blueprint, l);
  }
  return text + fmt::format("arithmetic: {}\ntables: {} bytes\nworkspace: {} bytes\n",
                            is_emulated(blueprint.problem.precision)
                                ? compute_name(blueprint.problem)
                                : std::string(name_of(blueprint.schedule.ring.compute)),
                            blueprint.schedule.table_bytes, blueprint.workspace_bytes);
}

std::vector<std::string> candidate_mappings(const Problem& problem, const DeviceSpec& spec) {
  std::vector<std::string> texts;
  for (const Mapping& mapping : ranked_mappings(planning_form(problem), machine_for(spec, problem))) {
    texts.push_back(to_text(mapping));
  }
  return texts;
}

}  // namespace wingbeat::engine
