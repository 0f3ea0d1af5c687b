#include "engine/distributed/local_work.hpp"

#include <algorithm>
#include <array>

namespace wingbeat::engine::distributed {

StageProblem Share::problem_of(size_t stage) const {
  return stage_problem(transform, decomposition.stages[stage], exchange_before(stage), exchange_after(stage));
}

LocalWork::LocalWork(const Accelerator& accelerator, const Share& share, std::vector<PlanHandle> plans)
    : input_bytes_(share.input.bytes),
      output_bytes_(share.output.bytes),
      buffer_bytes_(share.itinerary.buffer_bytes),
      buffers_(accelerator.allocate(buffer_bytes_)) {
  for (size_t s = 0; s < plans.size(); ++s) {
    const Stage& stage = share.decomposition.stages[s];
    const Box& box = stage.after[share.rank];
    Step& step = steps_.emplace_back(Step{std::move(plans[s])});
    for (int chunk = 0; chunk < stage.chunks; ++chunk) step.has_work.push_back(!stage.chunk_of(box, chunk).is_empty());
    if (box.is_empty()) continue;
    workspace_bytes_ = std::max(workspace_bytes_, detail::result_of<int64_t>(wingbeat_plan_get_integer, step.plan.get(),
                                                                             WINGBEAT_PLAN_WORKSPACE_BYTES));
    if (plans.size() == 1) continue;
    const std::vector<std::byte> tables = routing_tables(stage, share.rank, share.exchange_before(s),
                                                         share.exchange_after(s), s == 0 ? share.input : share.output);
    step.table_bytes = tables.size();
    step.tables = accelerator.allocate(std::ssize(tables));
    const Stream stream = accelerator.make_stream();
    accelerator.copy(step.tables.get(), tables.data(), std::ssize(tables), stream.get());
    accelerator.synchronise(stream.get());
  }
  workspace_ = accelerator.allocate(workspace_bytes_);
}

void LocalWork::run(size_t stage, int chunk, const void* input, void* output, wingbeat_stream stream) const {
  const Step& step = steps_[stage];
  if (!step.has_work[chunk]) return;
  const auto workspace_bytes = static_cast<size_t>(workspace_bytes_);
  if (!step.tables) {
    return detail::check(wingbeat_execute(step.plan.get(), input, output, workspace_.get(), workspace_bytes, stream));
  }
  const auto side = [&](Argument argument, bool is_end, const void* array, size_t bytes) {
    return wingbeat_binding{WINGBEAT_ARRAY_ARGUMENT + int{argument}, is_end ? array : buffers(),
                            is_end ? bytes : static_cast<size_t>(buffer_bytes_)};
  };
  const size_t job = chunk * sizeof(wb::route::Job);
  const std::array<wingbeat_binding, 4> bindings{
      {{WINGBEAT_WORKSPACE, workspace_.get(), workspace_bytes},
       {WINGBEAT_ARRAY_ARGUMENT + int{kJobArgument}, step.tables.get() + job, step.table_bytes - job},
       side(kSourceArgument, stage == 0, input, input_bytes_),
       side(kTargetArgument, stage + 1 == steps_.size(), output, output_bytes_)}};
  detail::check(wingbeat_execute_bound(step.plan.get(), bindings.data(), bindings.size(), stream));
}

}  // namespace wingbeat::engine::distributed
