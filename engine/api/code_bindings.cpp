#include "engine/api/code_bindings.hpp"

#include <cstring>

#include "engine/common/error.hpp"
#include "engine/problem/fusion.hpp"

namespace wingbeat::engine::api {
namespace {

static_assert(WINGBEAT_MAX_ARGUMENTS == wb::kUserArguments);

void mark_given(unsigned& given, int number, wingbeat_operand operand) {
  if ((given >> number & 1U) != 0) reject("operand {} is bound twice: bind it once", operand);
  given |= 1U << number;
}

std::span<std::byte> bytes_at(const void* pointer, size_t size) {
  return {static_cast<std::byte*>(const_cast<void*>(pointer)), pointer != nullptr ? size : 0};
}

}  // namespace

bool CodeBindings::take(const Problem& problem, const wingbeat_binding& binding) {
  if (!problem.fusion.ends) return false;
  const Ends& ends = *problem.fusion.ends;
  if (binding.operand == WINGBEAT_SCALES && ends.quantized) {
    if (scales.operand != 0) reject("WINGBEAT_SCALES is bound twice: bind it once");
    scales = binding;
    return true;
  }
  if (!ends.at(Side::input).code && !ends.at(Side::output).code) return false;
  const auto is_among = [&](wingbeat_operand first) {
    return binding.operand >= first && binding.operand < first + WINGBEAT_MAX_ARGUMENTS;
  };
  if (is_among(WINGBEAT_ARRAY_ARGUMENT)) {
    const int number = binding.operand - WINGBEAT_ARRAY_ARGUMENT;
    mark_given(arguments.given.arrays, number, binding.operand);
    arguments.arrays.at(number) = bytes_at(binding.pointer, binding.bytes);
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

}  // namespace wingbeat::engine::api
