#include "engine/runtime/plan.hpp"

#include <algorithm>
#include <array>

#include "codelets/arguments.hpp"
#include "engine/common/clock.hpp"
#include "engine/device/profiler.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/jobs/overlap_add.hpp"
#include "engine/runtime/starter/program.hpp"
#include "engine/runtime/tables.hpp"

namespace wingbeat::engine {
namespace {

static_assert(kMaxFactors == wb::kMaxFactors);

constexpr int64_t kClearedPiecesPerBlock = 1024;

std::byte* aligned_workspace(const Operands& operands, int64_t used_bytes) {
  void* start = operands.workspace;
  size_t bytes = operands.workspace_bytes;
  return static_cast<std::byte*>(used_bytes > 0 ? std::align(kWorkspaceAlignment, used_bytes, start, bytes) : nullptr);
}

void set_grid(wb::Arguments& arguments, const Grid& grid) {
  arguments.groups = static_cast<unsigned>(grid.groups);
  arguments.lag = static_cast<unsigned>(grid.pipeline.lag);
  arguments.slots = static_cast<unsigned>(grid.pipeline.slots);
  arguments.ahead = static_cast<unsigned>(grid.ahead);
  arguments.first_blocks = static_cast<unsigned>(grid.first_blocks);
  for (size_t f = 0; f < grid.factors.size(); ++f) {
    arguments.wide_factors[f] = grid.factors[f];
    arguments.narrow_factors[f] = static_cast<float>(grid.factors[f]);
  }
}

void set_fields(wb::FieldArguments& arguments, const FieldPointers& fields, const Problem& problem) {
  for (size_t side = 0; side < fields.sides.size(); ++side) {
    const auto address = [&](int field) { return reinterpret_cast<intptr_t>(fields.sides.at(side).at(field)); };
    arguments.fields_align_alike[side] = true;
    for (int field = 0; field < problem.fields.at(side); ++field) {
      arguments.field_starts[side][field] = (address(field) - address(0)) / bytes_of(problem.type);
      arguments.fields_align_alike[side] &= (address(field) - address(0)) % kWidestAccessBytes == 0;
    }
  }
}

// An empty range is not all zeros, so one block of the plan's own kernel resets the record.
void reset_record(Device& device, const Kernel& kernel, const Region& record, void* stream) {
  const wb::SizedArguments arguments{
      {.statistics = const_cast<std::byte*>(record.first), .only_resets_statistics = true}};
  const Launch launch{&kernel, 1, &arguments};
  device.submit({.regions = {&record, 1}, .launches = {&launch, 1}, .stream = stream});
}

// The first kernel also clears the counters, in a launch of its own. Another kernel would be one more to compile.
void submit_with_clearing(Device& device, Submission submission, int cluster) {
  const int64_t pieces = std::ssize(submission.zeroed) / wb::kClearedPieceBytes;
  const wb::FieldArguments arguments{{{.counters = reinterpret_cast<unsigned*>(submission.zeroed.data()),
                                       .pieces_to_clear = static_cast<unsigned>(pieces)}}};
  const int64_t blocks = round_up(ceil_div(pieces, kClearedPiecesPerBlock), cluster);
  const Launch clearing{submission.launches[0].kernel, static_cast<uint32_t>(blocks), &arguments};
  submission.clearing = &clearing;
  device.submit(submission);
}

}  // namespace

Plan::Plan(std::shared_ptr<Device> device, Blueprint blueprint, Start start)
    : device_(std::move(device)),
      blueprint_(std::move(blueprint)),
      range_name_("execute " + to_text(blueprint_.problem)),
      spans_(spans_of(blueprint_.problem)),
      filter_rows_(convolves(blueprint_.problem) ? prepared_rows(blueprint_.problem) : 0),
      kernels_(PlanKernels::load(device_, blueprint_, start)) {
  const Schedule& schedule = blueprint_.schedule;
  const std::optional<StarterFit>& fit = kernels_->fit();
  blueprint_.compiled.clear();
  for (size_t l = 0; !fit && l < blueprint_.grids.launches.size(); ++l) {
    const Kernel& kernel = *kernels_->finish()[l];
    blueprint_.compiled.push_back(kernel.resources());
    add_reads(kernel.binary, reads_);
  }
  if (blueprint_.grids.launches.empty()) return;
  const auto began = Clock::now();
  if (schedule.table_bytes > 0) tables_ = shared_tables(*device_, blueprint_.form, schedule);
  table_seconds_ = seconds_since(began);
  if (fit) upload_program(*fit);
  arguments_ = collect(blueprint_.grids.launches, [&](const Grid& grid) { return constant_arguments(grid); });
}

// A starter kernel addresses its program by offsets from the tables. Those depend on where the program is allocated, so
// it is written once to learn its size, and again for that place.
void Plan::upload_program(const StarterFit& fit) {
  const auto written_at = [&](int64_t byte) { return program_of(blueprint_.schedule, blueprint_.sizes, fit, byte); };
  program_bytes_ = std::ssize(written_at(0).bytes);
  program_ = device_->allocate(program_bytes_);
  if (!tables_) tables_ = program_;
  const auto address = [](const DeviceMemory& memory) { return reinterpret_cast<intptr_t>(memory.get()); };
  const int64_t first_byte = address(program_) - address(tables_);
  const StarterProgram program = written_at(first_byte);
  launches_ = collect(program.launch_bytes, [&](int64_t byte) { return program_.get() + (byte - first_byte); });
  device_->upload(program_.get(), program.bytes);
}

// All but the pointers that an execution brings.
wb::SizedArguments Plan::constant_arguments(const Grid& grid) const {
  wb::SizedArguments arguments{{.batch = blueprint_.grids.batch,
                                .filter_rows = static_cast<unsigned>(filter_rows_),
                                .exponent_bits = blueprint_.problem.precision.exponent_bits,
                                .mantissa_bits = blueprint_.problem.precision.mantissa_bits},
                               blueprint_.sizes};
  std::fill_n(arguments.tables, wb::kAliases, tables_.get());
  set_grid(arguments, grid);
  return arguments;
}

void Plan::execute(const Operands& operands, void* stream) const {
  if (blueprint_.grids.launches.empty()) return;
  const ProfilerRange range(range_name_);
  check_operands(operands, spans_, blueprint_.workspace_bytes);
  if (blueprint_.schedule.takes_fields) check_fields(operands, spans_, blueprint_.workspace_bytes);
  if (takes_weights(blueprint_.problem)) check_weights(blueprint_.problem, operands.arguments);
  check_given(reads_, operands.arguments != nullptr ? operands.arguments->given : ArgumentSet{});
  const Kernels& kernels = kernels_->for_execution(stream);
  if (spans_.statistics.size > 0)
    reset_record(*device_, *kernels[0], region_of(operands.statistics, spans_.statistics, false, true), stream);
  const Grids& grids = blueprint_.grids;
  const int64_t used_bytes = std::max<int64_t>(0, grids.workspace_bytes - kWorkspaceAlignment);
  std::byte* const work = aligned_workspace(operands, used_bytes);
  const std::array<void*, 4> spaces{const_cast<void*>(operands.input), operands.output, work + grids.scratch_byte[0],
                                    work + grids.scratch_byte[1]};

  // Left uninitialised: clearing all of it would cost more than the rest of this function.
  std::array<wb::FieldArguments, kMaxLaunches> all;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::array<Launch, kMaxLaunches> launches;         // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (size_t l = 0; l < kernels.size(); ++l) {
    const LaunchPlan& launch = blueprint_.schedule.launches[l];
    wb::Arguments& arguments = static_cast<wb::SizedArguments&>(all[l]) = arguments_[l];
    if (blueprint_.schedule.takes_fields) set_fields(all[l], *operands.fields, blueprint_.problem);
    arguments.source = spaces[static_cast<size_t>(launch.source)];
    arguments.target = spaces[static_cast<size_t>(launch.target)];
    arguments.fifo = work + grids.fifo_byte;
    arguments.counters = reinterpret_cast<unsigned*>(work + grids.launches[l].counters_byte);
    arguments.filter = operands.filter;
    arguments.statistics = operands.statistics;
    arguments.scales = operands.scales;
    arguments.peaks = work;
    if (operands.arguments != nullptr) operands.arguments->copy_to(arguments);
    if (program_) arguments.pointers[0] = launches_[l];
    launches[l] = {kernels[l].get(), static_cast<uint32_t>(grids.launches[l].blocks), &all[l]};
  }
  const std::vector<Region> regions =
      device_->runs_cubins() ? std::vector<Region>{} : regions_of(operands, {work, static_cast<size_t>(used_bytes)});
  const Submission submission{regions,
                              {work, static_cast<size_t>(grids.counter_bytes)},
                              {launches.data(), kernels.size()},
                              stream,
                              {&tables_, 1}};
  grids.counter_bytes > 0 ? submit_with_clearing(*device_, submission, blueprint_.kernels[0].cluster)
                          : device_->submit(submission);
}

std::vector<Region> Plan::regions_of(const Operands& operands, std::span<std::byte> work) const {
  std::vector regions{region_of(operands.input, spans_.input, true, blueprint_.problem.in_place),
                      region_of(operands.output, spans_.output, false, true),
                      region_of(operands.filter, spans_.filter, true, false),
                      region_of(operands.statistics, spans_.statistics, true, true),
                      region_of(work.data(), {0, std::ssize(work)}, false, true),
                      region_of(tables_.get(), {0, blueprint_.schedule.table_bytes}, true, false),
                      region_of(program_.get(), {0, program_bytes_}, true, false),
                      region_of(operands.scales, spans_.scales, false, true)};
  for (const Side side : kSides) {
    for (int field = 1; field < spans_.field_count(side); ++field)
      regions.push_back(
          region_of(operands.fields->at(side).at(field), spans_.of(side), side == Side::input, side == Side::output));
  }
  if (operands.arguments == nullptr) return regions;
  for (const auto& array : operands.arguments->arrays) regions.push_back({array.data(), array.size(), true, true});
  return regions;
}

KernelResources Plan::resources() const {
  KernelResources most;
  for (const KernelResources& used : blueprint_.compiled) {
    most = {std::max(most.registers, used.registers), std::max(most.spilled_bytes, used.spilled_bytes)};
  }
  return most;
}

}  // namespace wingbeat::engine
