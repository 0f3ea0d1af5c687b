#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include "engine/api/code_bindings.hpp"
#include "engine/api/handles.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/geometry.hpp"
#include "engine/runtime/filters.hpp"
#include "wingbeat/instrumented.hpp"

using namespace wingbeat::engine;
using namespace wingbeat::engine::api;

namespace {

const Plan& loaded(const wingbeat_plan* plan) {
  if (!required(plan, "plan")->loaded) reject("a preview cannot be executed: make the plan with wingbeat_plan_create");
  return *plan->loaded;
}

constexpr ByteSpan kRecordSpan{0, sizeof(wingbeat_statistics)};

// One that is not bound stays zero.
struct Bindings {
  wingbeat_binding input{};
  wingbeat_binding output{};
  wingbeat_binding workspace{};
  wingbeat_binding filter{};
  wingbeat_binding prepared{};
  wingbeat_binding statistics{};
  CodeBindings code;
};

std::byte* address_of(const wingbeat_binding& binding) {
  return static_cast<std::byte*>(const_cast<void*>(binding.pointer));
}

wingbeat_binding& slot_for(const wingbeat_plan& plan, Bindings& operands, wingbeat_operand operand) {
  if (operand == WINGBEAT_INPUT) return operands.input;
  if (operand == WINGBEAT_OUTPUT) return operands.output;
  if (operand == WINGBEAT_WORKSPACE) return operands.workspace;
  if (operand == WINGBEAT_FILTER && plan.preparer) return operands.filter;
  if (operand == WINGBEAT_PREPARED_FILTER && plan.preparer) return operands.prepared;
  if (operand == WINGBEAT_STATISTICS && plan.problem.precision.is_instrumented) return operands.statistics;
  reject("this plan has no operand {}: bind only what its problem uses, as wingbeat.h lists", operand);
}

void check_room(const wingbeat_binding& binding, ByteSpan span, std::string_view name) {
  if (span.size == 0) return;
  if (binding.pointer == nullptr) reject("the {} is NULL or not bound: pass an array of {} bytes", name, span.size);
  if (binding.bytes < static_cast<size_t>(span.size)) {
    reject("the {} has {} bytes, and the problem needs {}", name, binding.bytes, span.size);
  }
}

Bindings operands_of(const wingbeat_plan& plan, const wingbeat_binding* bindings, size_t count) {
  Bindings operands;
  for (const wingbeat_binding& binding : std::span(count > 0 ? required(bindings, "bindings") : bindings, count)) {
    if (operands.code.take(plan.problem, binding)) continue;
    wingbeat_binding& slot = slot_for(plan, operands, binding.operand);
    if (slot.operand != 0) reject("operand {} is bound twice: bind it once", binding.operand);
    slot = binding;
  }
  check_room(operands.input, plan.input_span, "input");
  check_room(operands.output, plan.output_span, "output");
  check_room(operands.code.scales, plan.loaded->scales_span(), "array of scales");
  if (operands.statistics.operand != 0) check_room(operands.statistics, kRecordSpan, "record of statistics");
  return operands;
}

void check_prepared(const wingbeat_plan& plan, const Bindings& operands) {
  if (operands.filter.operand != 0) {
    reject("on the device a convolution takes WINGBEAT_PREPARED_FILTER: make that with wingbeat_prepare_filter");
  }
  if (transform_count(plan.problem) > 0) check_room(operands.prepared, plan.prepared_span, "prepared filter");
}

// The device buffers are apart whatever the host's are, so the plan's own checks would not see these mistakes.
void check_host_placement(const wingbeat_plan& plan, const Bindings& host) {
  const auto input = reinterpret_cast<intptr_t>(host.input.pointer);
  const auto output = reinterpret_cast<intptr_t>(host.output.pointer);
  if (plan.problem.in_place) {
    if (input != output) reject("an inplace problem takes one array: pass the same pointer as input and output");
    return;
  }
  if (plan.input_span.size == 0 || plan.output_span.size == 0) return;
  const int64_t gap = (output + plan.output_span.first) - (input + plan.input_span.first);
  if (gap < plan.input_span.size && -gap < plan.output_span.size) {
    reject("the input and the output overlap: pass separate arrays, or add inplace to the problem");
  }
}

bool output_has_gaps(const wingbeat_plan& plan) {
  int64_t bytes = element_bytes(plan.problem, Side::output);
  for (const Dimension& dimension : dimensions_of(plan.problem, Side::output)) bytes *= dimension.extent;
  return bytes < plan.output_span.size;
}

ByteSpan hull(ByteSpan a, ByteSpan b) {
  const int64_t first = std::min(a.first, b.first);
  return {first, std::max(a.first + a.size, b.first + b.size) - first};
}

std::span<std::byte> host_bytes(const wingbeat_binding& binding, ByteSpan span) {
  return {address_of(binding) + span.first, static_cast<size_t>(span.size)};
}

// Null unless the plan is a convolution.
DeviceMemory staged_filter(const wingbeat_plan& plan, const Bindings& host) {
  if (!plan.preparer) return nullptr;
  if (host.prepared.operand == 0) {
    check_room(host.filter, plan.filter_span, "filter");
    return prepared_from_host(*plan.preparer, host_bytes(host.filter, plan.filter_span));
  }
  if (host.filter.operand != 0) reject("both the filter and the prepared filter are bound: bind one");
  check_prepared(plan, host);
  DeviceMemory prepared = plan.preparer->device().allocate(plan.prepared_span.size);
  plan.preparer->device().upload(prepared.get(), host_bytes(host.prepared, plan.prepared_span));
  return prepared;
}

// Device memory for a span, with index zero aligned for wide accesses.
class Staging {
 public:
  Staging(Device& device, ByteSpan span)
      : lead_((kAlignment - 1 - span.first) / kAlignment * kAlignment),
        memory_(span.size > 0 ? device.allocate(static_cast<size_t>(lead_ + span.first + span.size)) : nullptr) {}
  std::byte* origin() const { return memory_.get() + lead_; }

 private:
  static constexpr int64_t kAlignment = 256;
  int64_t lead_;
  DeviceMemory memory_;
};

void transform_host_arrays(const wingbeat_plan& handle, const Plan& plan, const Bindings& host) {
  Device& device = plan.device();
  const DeviceMemory filter = staged_filter(handle, host);
  const bool in_place = handle.problem.in_place;
  const ByteSpan uploaded = in_place ? hull(handle.input_span, handle.output_span) : handle.input_span;
  const Staging input(device, uploaded);
  const Staging output = in_place ? input : Staging(device, handle.output_span);
  const auto workspace_bytes = static_cast<size_t>(plan.blueprint().workspace_bytes);
  const DeviceMemory workspace = workspace_bytes > 0 ? device.allocate(workspace_bytes) : nullptr;

  const std::span<std::byte> result = host_bytes(host.output, handle.output_span);
  std::byte* const device_result = output.origin() + handle.output_span.first;
  if (uploaded.size > 0) device.upload(input.origin() + uploaded.first, host_bytes(host.input, uploaded));
  if (!in_place && output_has_gaps(handle)) device.upload(device_result, result);
  const DeviceMemory record = handle.problem.precision.is_instrumented ? device.allocate(kRecordSpan.size) : nullptr;
  const StagedCode code(device, plan.scales_span().size, host.code);
  plan.execute({input.origin(), output.origin(), workspace.get(), workspace_bytes, filter.get(), record.get(),
                code.scales(), code.arguments()},
               nullptr);
  device.synchronise(nullptr);
  code.copy_back();
  if (host.statistics.operand != 0) device.download(host_bytes(host.statistics, kRecordSpan), record.get());
  if (!result.empty()) device.download(result, device_result);
}

}  // namespace

wingbeat_status wingbeat_execute(const wingbeat_plan* plan, const void* input, void* output, void* workspace,
                                 size_t workspace_bytes, wingbeat_stream stream) {
  return guarded([&] {
    const Plan& executable = loaded(plan);
    if (plan->preparer) reject("a convolution needs its prepared filter: pass that to wingbeat_execute_bound");
    if (plan->problem.precision.is_instrumented)
      reject("an instrumented plan needs its record: pass WINGBEAT_STATISTICS to wingbeat_execute_bound");
    executable.execute(input, output, workspace, workspace_bytes, stream);
  });
}

wingbeat_status wingbeat_prepare_filter(const wingbeat_plan* plan, const void* filter, void* prepared, void* workspace,
                                        size_t workspace_bytes, wingbeat_stream stream) {
  return guarded([&] {
    loaded(plan);
    if (!plan->preparer) reject("this plan takes no filter: make one for a convolve problem");
    if (required(filter, "filter") == required(prepared, "prepared")) {
      reject("a filter cannot be prepared in place: pass a separate array of {} bytes", plan->prepared_span.size);
    }
    plan->preparer->execute(filter, prepared, workspace, workspace_bytes, stream);
  });
}

wingbeat_status wingbeat_execute_bound(const wingbeat_plan* plan, const wingbeat_binding* bindings, size_t count,
                                       wingbeat_stream stream) {
  return guarded([&] {
    const Plan& executable = loaded(plan);
    const Bindings bound = operands_of(*plan, bindings, count);
    check_prepared(*plan, bound);
    executable.execute(
        {bound.input.pointer, address_of(bound.output), address_of(bound.workspace), bound.workspace.bytes,
         bound.prepared.pointer, address_of(bound.statistics), address_of(bound.code.scales), &bound.code.arguments},
        stream);
  });
}

wingbeat_status wingbeat_execute_host(const wingbeat_plan* plan, const wingbeat_binding* bindings, size_t count) {
  return guarded([&] {
    const Plan& executable = loaded(plan);
    const Bindings host = operands_of(*plan, bindings, count);
    if (host.workspace.operand != 0) reject("executing on host arrays provides its own workspace: do not bind one");
    if (host.statistics.operand != 0 && transform_count(plan->problem) == 0) {
      constexpr wingbeat_statistics kEmpty = wingbeat::empty_statistics();
      std::memcpy(address_of(host.statistics), &kEmpty, sizeof kEmpty);
    }
    if (transform_count(plan->problem) == 0) return;
    check_host_placement(*plan, host);
    transform_host_arrays(*plan, executable, host);
  });
}
