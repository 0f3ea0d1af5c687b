#include <cstring>
#include <span>

#include "engine/api/handles.hpp"
#include "engine/common/error.hpp"
#include "engine/operators/jobs/overlap_add.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/runtime/host_execution.hpp"
#include "engine/runtime/operands.hpp"
#include "wingbeat/instrumented.hpp"
#include "wingbeat/wingbeat.h"

using namespace wingbeat::engine;
using namespace wingbeat::engine::api;

namespace {

// The operands of load and store steps: the scales, and the arrays and scalars of the caller's code.
struct CodeBindings {
  wingbeat_binding scales{};
  CodeArguments arguments;
};

static_assert(WINGBEAT_MAX_ARGUMENTS == wb::kUserArguments && WINGBEAT_MAX_FIELDS == wb::kMostFields);

void mark_given(unsigned& given, int number, wingbeat_operand operand) {
  if ((given >> number & 1U) != 0) reject("operand {} is bound twice: bind it once", operand);
  given |= 1U << number;
}

std::byte* address_of(const wingbeat_binding& binding) {
  return static_cast<std::byte*>(const_cast<void*>(binding.pointer));
}

// False if the binding is not one of these, or the problem has no use for it.
bool take_binding(const Problem& problem, const wingbeat_binding& binding, CodeBindings& code) {
  auto& [scales, arguments] = code;
  if (binding.operand < WINGBEAT_SCALES) return false;
  if (binding.operand == WINGBEAT_SCALES && ends_of(problem).quantized) {
    if (scales.operand != 0) reject("WINGBEAT_SCALES is bound twice: bind it once");
    scales = binding;
    return true;
  }
  if (!has_code(problem) && !takes_weights(problem)) return false;
  const auto is_among = [&](wingbeat_operand first) {
    return binding.operand >= first && binding.operand < first + WINGBEAT_MAX_ARGUMENTS;
  };
  if (is_among(WINGBEAT_ARRAY_ARGUMENT)) {
    const int number = binding.operand - WINGBEAT_ARRAY_ARGUMENT;
    mark_given(arguments.given.arrays, number, binding.operand);
    arguments.arrays.at(number) = {address_of(binding), binding.pointer != nullptr ? binding.bytes : 0};
    return true;
  }
  const bool holds_value = is_among(WINGBEAT_SCALAR_VALUE);
  if (!holds_value && !is_among(WINGBEAT_SCALAR_ARGUMENT)) return false;
  const int number = binding.operand - (holds_value ? WINGBEAT_SCALAR_VALUE : WINGBEAT_SCALAR_ARGUMENT);
  const void* const value = holds_value ? &binding.pointer : binding.pointer;
  if (value == nullptr || binding.bytes == 0 || binding.bytes > sizeof(uint64_t)) {
    reject(
        "WINGBEAT_SCALAR_ARGUMENT + {} must point to a value of 1 to 8 bytes: bind an array as WINGBEAT_ARRAY_ARGUMENT",
        number);
  }
  mark_given(arguments.given.scalars, number, binding.operand);
  arguments.given.scalar_bytes.at(number) = static_cast<uint8_t>(binding.bytes);
  std::memcpy(&arguments.scalars.at(number), value, binding.bytes);
  return true;
}

// One that is not bound stays zero.
struct Bindings {
  wingbeat_binding input{};
  wingbeat_binding output{};
  wingbeat_binding workspace{};
  wingbeat_binding filter{};
  wingbeat_binding prepared{};
  wingbeat_binding statistics{};
  CodeBindings code;
  FieldPointers fields;
};

wingbeat_binding& slot_for(const wingbeat_plan& plan, Bindings& operands, wingbeat_operand operand) {
  if (operand == WINGBEAT_INPUT || operand == WINGBEAT_INPUT_FIELD) return operands.input;
  if (operand == WINGBEAT_OUTPUT || operand == WINGBEAT_OUTPUT_FIELD) return operands.output;
  if (operand == WINGBEAT_WORKSPACE) return operands.workspace;
  if (operand == WINGBEAT_FILTER && plan.preparer) return operands.filter;
  if (operand == WINGBEAT_PREPARED_FILTER && plan.preparer) return operands.prepared;
  if (operand == WINGBEAT_STATISTICS && plan.problem.precision.is_instrumented) return operands.statistics;
  reject("this plan has no operand {}: bind only what its problem uses, as wingbeat.h lists", operand);
}

void check_room(const wingbeat_binding& binding, const ByteSpan& span, std::string_view name) {
  if (span.size == 0) return;
  if (binding.pointer == nullptr) reject("the {} is NULL or not bound: pass an array of {} bytes", name, span.size);
  if (binding.bytes < static_cast<size_t>(span.size)) {
    reject("the {} has {} bytes, and the problem needs {}", name, binding.bytes, span.size);
  }
}

// False unless the binding is of a field after a side's first.
bool take_later_field(const wingbeat_plan& plan, const wingbeat_binding& binding, FieldPointers& fields) {
  if (binding.operand <= WINGBEAT_INPUT_FIELD) return false;
  const Side side = binding.operand < WINGBEAT_OUTPUT_FIELD ? Side::input : Side::output;
  const int field = binding.operand - (side == Side::input ? WINGBEAT_INPUT_FIELD : WINGBEAT_OUTPUT_FIELD);
  if (field == 0 || field >= plan.spans.field_count(side)) return false;
  std::byte*& pointer = fields.at(side).at(field);
  if (pointer != nullptr) reject("operand {} is bound twice: bind it once", binding.operand);
  check_room(binding, plan.spans.of(side), side == Side::input ? "input field" : "output field");
  pointer = address_of(binding);
  return true;
}

Bindings sorted_bindings(const wingbeat_plan& plan, const wingbeat_binding* bindings, size_t count) {
  Bindings operands;
  for (const wingbeat_binding& binding : std::span(count > 0 ? required(bindings, "bindings") : bindings, count)) {
    if (take_binding(plan.problem, binding, operands.code) || take_later_field(plan, binding, operands.fields))
      continue;
    wingbeat_binding& slot = slot_for(plan, operands, binding.operand);
    if (slot.operand != 0) reject("operand {} is bound twice: bind it once", binding.operand);
    slot = binding;
  }
  check_room(operands.input, plan.spans.input, "input");
  check_room(operands.output, plan.spans.output, "output");
  operands.fields.at(Side::input)[0] = address_of(operands.input);
  operands.fields.at(Side::output)[0] = address_of(operands.output);
  check_room(operands.code.scales, plan.spans.scales, "array of scales");
  if (operands.statistics.operand != 0) check_room(operands.statistics, plan.spans.statistics, "record of statistics");
  return operands;
}

void check_prepared(const wingbeat_plan& plan, const Bindings& operands) {
  if (operands.filter.operand != 0) {
    reject("on the device a convolution takes WINGBEAT_PREPARED_FILTER: make that with wingbeat_prepare_filter");
  }
  if (transform_count(plan.problem) > 0) check_room(operands.prepared, plan.spans.filter, "prepared filter");
}

// Returns the plan that prepares the filter, if that is still to be done.
const Plan* check_host_filter(const wingbeat_plan& plan, const Bindings& host) {
  if (!plan.preparer) return nullptr;
  if (host.prepared.operand == 0) {
    check_room(host.filter, plan.spans.given_filter, "filter");
    return &*plan.preparer;
  }
  if (host.filter.operand != 0) reject("both the filter and the prepared filter are bound: bind one");
  check_prepared(plan, host);
  return nullptr;
}

Operands operands_of(const Bindings& bound) {
  return {.input = bound.input.pointer,
          .output = address_of(bound.output),
          .workspace = address_of(bound.workspace),
          .workspace_bytes = bound.workspace.bytes,
          .filter = bound.filter.operand != 0 ? bound.filter.pointer : bound.prepared.pointer,
          .statistics = address_of(bound.statistics),
          .scales = address_of(bound.code.scales),
          .arguments = &bound.code.arguments,
          .fields = &bound.fields};
}

}  // namespace

wingbeat_status wingbeat_execute(const wingbeat_plan* plan, const void* input, void* output, void* workspace,
                                 size_t workspace_bytes, wingbeat_stream stream) {
  return guarded([&] {
    const Plan& executable = loaded(plan, "executed");
    if (plan->preparer) reject("a convolution needs its prepared filter: pass that to wingbeat_execute_bound");
    if (plan->problem.precision.is_instrumented)
      reject("an instrumented plan needs its record: pass WINGBEAT_STATISTICS to wingbeat_execute_bound");
    executable.execute(input, output, workspace, workspace_bytes, stream);
  });
}

wingbeat_status wingbeat_prepare_filter(const wingbeat_plan* plan, const void* filter, void* prepared, void* workspace,
                                        size_t workspace_bytes, wingbeat_stream stream) {
  return guarded([&] {
    loaded(plan, "executed");
    if (!plan->preparer) reject("this plan takes no filter: make one for a convolve problem");
    if (required(filter, "filter") == required(prepared, "prepared")) {
      reject("a filter cannot be prepared in place: pass a separate array of {} bytes", plan->spans.filter.size);
    }
    plan->preparer->execute(filter, prepared, workspace, workspace_bytes, stream);
  });
}

wingbeat_status wingbeat_execute_bound(const wingbeat_plan* plan, const wingbeat_binding* bindings, size_t count,
                                       wingbeat_stream stream) {
  return guarded([&] {
    const Plan& executable = loaded(plan, "executed");
    const Bindings bound = sorted_bindings(*plan, bindings, count);
    check_prepared(*plan, bound);
    executable.execute(operands_of(bound), stream);
  });
}

wingbeat_status wingbeat_execute_host(const wingbeat_plan* plan, const wingbeat_binding* bindings, size_t count) {
  return guarded([&] {
    const Plan& executable = loaded(plan, "executed");
    const Bindings host = sorted_bindings(*plan, bindings, count);
    if (host.workspace.operand != 0) reject("executing on host arrays provides its own workspace: do not bind one");
    if (host.statistics.operand != 0 && transform_count(plan->problem) == 0) {
      constexpr wingbeat_statistics kEmpty = wingbeat::empty_statistics();
      std::memcpy(address_of(host.statistics), &kEmpty, sizeof kEmpty);
    }
    if (transform_count(plan->problem) == 0) return;
    execute_on_host(executable, operands_of(host), check_host_filter(*plan, host));
  });
}
