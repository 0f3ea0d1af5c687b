#include "engine/distributed/distributed_plan.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/device/profiler.hpp"

namespace wingbeat::engine::distributed {
namespace {

std::unique_ptr<Transport> open_transport(const std::string& name, const Communicator& ranks,
                                          const Accelerator& accelerator, const Itinerary& itinerary) {
  if (name == "nccl") return open_nccl(ranks, accelerator, itinerary);
  return (name == "gpu-mpi" ? open_direct_mpi : open_staged_mpi)(ranks, accelerator, itinerary);
}

std::string describe_exchange(const Exchange& exchange) {
  const int bits = exchange.format.bits;
  return fmt::format("exchange: chunks {}, messages {}, bytes {}, {}\n", exchange.rounds.size(),
                     exchange.sent_messages(), exchange.sent_bytes(),
                     bits > 0 ? fmt::format("compressed to {} bits", bits) : "not compressed");
}

std::string describe_share(const Share& share, const std::vector<PlanHandle>& plans, const std::string& transport) {
  const Transform& transform = share.transform;
  std::string text = fmt::format("problem: {}\nrank: {}\ndecomposition: {}\ntransport: {}\n", transform.text,
                                 share.rank, share.decomposition.name, transport);
  for (size_t s = 0; s < share.stages(); ++s) {
    const Stage& stage = share.decomposition.stages[s];
    std::string axes;
    for (int axis = 0; axis < kAxes; ++axis)
      axes += stage.axes[axis] ? fmt::format(" {}", axis - transform.first_axis()) : "";
    text += fmt::format("stage {}: box {}, axes{}, scale {}\n", s + 1, to_text(transform, stage.before[share.rank]),
                        axes.empty() ? " none" : axes, stage.scale);
    if (plans[s]) {
      const auto told = [&](wingbeat_plan_attribute attribute) {
        return detail::result_of<const char*>(wingbeat_plan_get_text, plans[s].get(), attribute);
      };
      text += fmt::format("  mapping: {} ({})\n", told(WINGBEAT_PLAN_MAPPING), told(WINGBEAT_PLAN_ORIGIN));
    }
    if (const Exchange* const exchange = share.exchange_after(s)) text += describe_exchange(*exchange);
  }
  return text;
}

void check_array(std::string_view name, const void* array, const Holding& holding, int alignment) {
  if (holding.bytes == 0) return;
  if (array == nullptr)
    reject("the {} is NULL, and its box is not empty: pass an array of {} bytes", name, holding.bytes);
  if (reinterpret_cast<uintptr_t>(array) % alignment != 0) {
    reject("the {} pointer must be aligned to {} bytes", name, alignment);
  }
}

void check_size(std::string_view name, size_t bytes, const Holding& holding) {
  if (bytes < static_cast<size_t>(holding.bytes))
    reject("the {} has {} bytes, and its box needs {}", name, bytes, holding.bytes);
}

}  // namespace

DistributedPlan::Equipment::~Equipment() {
  if (accelerator) accelerator->wait_for_turns();
}

DistributedPlan::DistributedPlan(Communicator ranks, const Request& request)
    : ranks_(std::move(ranks)),
      share_(agree_on_share(ranks_, request)),
      range_name_("execute distributed " + share_.transform.text),
      equipment_(std::make_shared<Equipment>()) {
  const ProfilerRange range("plan distributed " + share_.transform.text);
  const int local_rank = ranks_.node().rank();
  ranks_.together([&] { equipment_->accelerator = open_accelerator(request.options.device, local_rank); });
  const Accelerator& accelerator = *equipment_->accelerator;
  const std::shared_ptr<void> inside = accelerator.enter();
  const std::string& transport = request.options.settings.transport;
  equipment_->transport = open_transport(transport, ranks_, accelerator, share_.itinerary);
  const std::vector<PlanHandle> plans = plan_stages(ranks_, accelerator, request, share_);
  equipment_->work.emplace(accelerator, share_, plans);
  equipment_->packed = accelerator.make_events(share_.itinerary.most_rounds());
  description_ = describe_share(share_, plans, transport);
}

// In place needs no care: the first stage has read all the input before the last writes anything.
void DistributedPlan::check_arrays(const void* input, const void* output) const {
  check_array("input", input, share_.input, share_.transform.real_bytes);
  check_array("output", output, share_.output, share_.transform.real_bytes);
  if (share_.input.bytes == 0 || share_.output.bytes == 0) return;
  if (share_.transform.is_in_place) {
    if (input != output) reject("an inplace problem takes one array: pass the same pointer as input and output");
    return;
  }
  // Arrays with gaps may interleave without touching.
  const int64_t lead = reinterpret_cast<intptr_t>(output) - reinterpret_cast<intptr_t>(input);
  const bool is_dense = !share_.input.has_gaps() && !share_.output.has_gaps();
  if (lead == 0 || (is_dense && lead < share_.input.bytes && -lead < share_.output.bytes)) {
    reject("the input and the output overlap: pass separate arrays, or add inplace to the problem");
  }
}

void DistributedPlan::run(const void* input, void* output, wingbeat_stream stream, Outcome& outcome) {
  const ProfilerRange range(range_name_);
  Equipment& own = *equipment_;
  for (size_t s = 0; s < share_.stages(); ++s) {
    const Exchange* const exchange = share_.exchange_after(s);
    for (int chunk = 0; chunk < share_.decomposition.stages[s].chunks; ++chunk) {
      if (!outcome.is_failure()) outcome.attempt([&] { own.work->run(s, chunk, input, output, stream); });
      if (exchange != nullptr) outcome.attempt([&] { own.accelerator->record(own.packed[chunk], stream); });
    }
    if (exchange != nullptr) own.transport->deliver(*exchange, own.packed, own.work->buffers(), stream, outcome);
  }
  outcome.attempt([&] { own.accelerator->end_turn(stream); });
}

void DistributedPlan::execute(const void* input, void* output, wingbeat_stream stream) {
  if (!is_mpi_running()) reject("MPI is not running: execute the plan before MPI_Finalize");
  Accelerator& accelerator = *equipment_->accelerator;
  Accelerator::Visit visit(nullptr, nullptr);
  ranks_.together([&] {
    check_arrays(input, output);
    visit = accelerator.visit(stream);
    if (share_.stages() > 1 && !equipment_->transport->only_enqueues() && accelerator.is_captured(stream)) {
      reject("a graph cannot capture MPI's messages: use the transport nccl, or execute outside the capture");
    }
    accelerator.begin_turn(stream, equipment_);
  });
  Outcome outcome;
  run(input, output, stream, outcome);
  ranks_.compare(outcome);
}

void DistributedPlan::execute_host(const void* input, size_t input_bytes, void* output, size_t output_bytes) {
  if (!is_mpi_running()) reject("MPI is not running: execute the plan before MPI_Finalize");
  const Accelerator& accelerator = *equipment_->accelerator;
  std::shared_ptr<void> inside;
  Stream stream;
  Memory source;
  Memory target;
  ranks_.together([&] {
    check_arrays(input, output);
    check_size("input", input_bytes, share_.input);
    check_size("output", output_bytes, share_.output);
    const bool is_in_place = share_.transform.is_in_place;
    inside = accelerator.enter();
    stream = accelerator.make_stream();
    target = accelerator.allocate(std::max(share_.output.bytes, is_in_place ? share_.input.bytes : 0));
    source = is_in_place ? target : accelerator.allocate(share_.input.bytes);
    if (share_.output.has_gaps()) accelerator.copy(target.get(), output, share_.output.bytes, stream.get());
    accelerator.copy(source.get(), input, share_.input.bytes, stream.get());
    accelerator.begin_turn(stream.get(), equipment_);
  });
  Outcome outcome;
  run(source.get(), target.get(), stream.get(), outcome);
  outcome.attempt([&] { accelerator.synchronise(stream.get()); });
  ranks_.compare(outcome);  // So that the caller's arrays stay as they were if any rank's transform failed.
  ranks_.together([&] {
    accelerator.copy(output, target.get(), share_.output.bytes, stream.get());
    accelerator.synchronise(stream.get());
  });
}

}  // namespace wingbeat::engine::distributed
