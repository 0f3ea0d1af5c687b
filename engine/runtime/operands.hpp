// The arrays of one execution: where each lies around its pointer, and what a caller's pointers must satisfy.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "codelets/arguments.hpp"
#include "engine/device/device.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

// What one execution passes to the caller's load and store code.
struct ArgumentSet {
  unsigned arrays = 0;  // Bit i stands for argument i.
  unsigned scalars = 0;
  std::array<uint8_t, wb::kUserArguments> scalar_bytes{};  // Zero if it is not given.
};

struct CodeArguments {
  std::array<std::span<std::byte>, wb::kUserArguments> arrays;
  std::array<uint64_t, wb::kUserArguments> scalars{};
  ArgumentSet given;

  void copy_to(wb::Arguments& launch) const {
    for (size_t i = 0; i < arrays.size(); ++i) {
      launch.pointers[i] = arrays[i].data();
      launch.scalars[i] = scalars[i];
    }
  }
};

// Adds the records that the compiler left in a kernel's binary.
void add_reads(std::string_view binary, std::vector<wb::ArgumentRead>& reads);

void check_given(std::span<const wb::ArgumentRead> reads, const ArgumentSet& given);

// Of an overlap-add that is weighted.
void check_weights(const Problem& problem, const CodeArguments* arguments);

// By side, where each of several fields has its index zero.
struct FieldPointers {
  std::array<std::array<std::byte*, wb::kMostFields>, 2> sides{};

  auto& at(Side side) { return sides.at(static_cast<size_t>(side)); }
  const auto& at(Side side) const { return sides.at(static_cast<size_t>(side)); }
};

// What one execution works on. The input and output pointers address index zero.
struct Operands {
  const void* input = nullptr;
  void* output = nullptr;
  void* workspace = nullptr;
  size_t workspace_bytes = 0;
  const void* filter = nullptr;  // Prepared.
  void* statistics = nullptr;
  void* scales = nullptr;
  const CodeArguments* arguments = nullptr;
  const FieldPointers* fields = nullptr;  // If a side has several. The first of each are `input` and `output`.
};

// It is empty where the problem has no such operand.
struct OperandSpan : ByteSpan {
  size_t alignment = 1;
  bool has_gaps = false;  // Or it may have, since its elements overlap.
};

struct OperandSpans {
  OperandSpan input;
  OperandSpan output;
  OperandSpan given_filter;
  OperandSpan filter;  // Prepared.
  OperandSpan statistics;
  OperandSpan scales;
  bool is_in_place = false;
  std::array<int, 2> fields{1, 1};

  const OperandSpan& of(Side side) const { return side == Side::input ? input : output; }
  int field_count(Side side) const { return fields.at(static_cast<size_t>(side)); }
};
OperandSpans spans_of(const Problem& problem);

// What the input's array must hold. In place, that is both sides.
ByteSpan input_array_span(const OperandSpans& spans);

// Widened at both ends, so that index zero is aligned if the first byte is.
ByteSpan aligned_span(const ByteSpan& span);

inline Region region_of(const void* pointer, const ByteSpan& span, bool holds_data, bool writable) {
  return {static_cast<const std::byte*>(pointer) + span.first, static_cast<size_t>(span.size), holds_data, writable};
}

bool overlap(const Region& a, const Region& b);

// Rejects a pointer that is null or misaligned, too small a workspace, and operands that clash.
void check_operands(const Operands& operands, const OperandSpans& spans, int64_t workspace_bytes);

// Rejects a field that is null or misaligned, and an output field that clashes with another field or the workspace.
void check_fields(const Operands& operands, const OperandSpans& spans, int64_t workspace_bytes);

}  // namespace wingbeat::engine
