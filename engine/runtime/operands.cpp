#include "engine/runtime/operands.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/layout.hpp"
#include "include/wingbeat/statistics.h"

namespace wingbeat::engine {
namespace {

size_t alignment_of(Scalar scalar) { return std::min(bytes_of(scalar), 8); }

OperandSpan side_span(const Problem& problem, Side side) {
  const ByteSpan span = byte_span(problem, side);
  int64_t bytes = element_bytes(problem, side);
  for (const Dimension& dimension : dimensions_of(problem, side)) bytes *= dimension.extent;
  return {span, alignment_of(stored_type(problem, side).scalar), span.size > 0 && bytes != span.size};
}

struct NamedOperand {
  const char* name;
  const void* pointer;
  const OperandSpan* span;
  bool is_written;

  Region region() const { return region_of(pointer, *span, true, is_written); }
};

// Every alignment is a power of two.
void check_pointer(const NamedOperand& operand) {
  if (operand.pointer == nullptr) reject("the {} pointer is null", operand.name);
  if ((reinterpret_cast<uintptr_t>(operand.pointer) & (operand.span->alignment - 1)) != 0) {
    reject("the {} pointer must be aligned to {} bytes", operand.name, operand.span->alignment);
  }
}

// Arrays with gaps may interleave without touching, so of those only two with one index zero are sure to clash.
bool clash(const NamedOperand& a, const NamedOperand& b) {
  const bool is_sure = a.pointer == b.pointer || (!a.span->has_gaps && !b.span->has_gaps);
  return (a.is_written || b.is_written) && is_sure && overlap(a.region(), b.region());
}

}  // namespace

void add_reads(std::string_view binary, std::vector<wb::ArgumentRead>& reads) {
  constexpr wb::ArgumentRead kSample{};
  constexpr size_t kTagByte = offsetof(wb::ArgumentRead, tag);
  const std::string_view tag(kSample.tag, sizeof kSample.tag);
  for (size_t at = binary.find(tag, kTagByte); at != std::string_view::npos; at = binary.find(tag, at + 1))
    std::memcpy(&reads.emplace_back(), binary.data() + at - kTagByte, sizeof kSample);
  // Compilers lay them out in any order, and an error should name the first that is missing.
  std::ranges::stable_sort(reads, {}, &wb::ArgumentRead::number);
}

void check_given(std::span<const wb::ArgumentRead> reads, const ArgumentSet& given) {
  for (const wb::ArgumentRead& read : reads) {
    if (read.scalar_bytes == 0 && (given.arrays >> read.number & 1U) == 0) {
      reject("the code reads at.pointer({0}), and no such array is given: bind WINGBEAT_ARRAY_ARGUMENT + {0}",
             read.number);
    }
  }
  for (const wb::ArgumentRead& read : reads) {
    if (read.scalar_bytes == 0) continue;
    const int bound = given.scalar_bytes.at(read.number);
    if (bound == 0) {
      reject("the code reads at.scalar({0}), and no such value is given: bind WINGBEAT_SCALAR_ARGUMENT + {0}",
             read.number);
    }
    // The low bytes of a wider integer are still its value.
    if (read.is_integer ? bound < read.scalar_bytes : bound != read.scalar_bytes) {
      reject("the code reads at.scalar({}) as {} bytes, and the value given has {}: give it in the code's type",
             read.number, read.scalar_bytes, bound);
    }
  }
}

void check_weights(const Problem& problem, const CodeArguments* arguments) {
  const std::span<std::byte> weights = arguments != nullptr ? arguments->arrays[0] : std::span<std::byte>();
  const int64_t count = problem.axes.back().length;
  if (std::ssize(weights) < count * bytes_of(problem.compute))
    reject("weighted needs {} weights in {}: bind them as WINGBEAT_ARRAY_ARGUMENT", count, name_of(problem.compute));
  const OperandSpan span{{}, alignment_of(problem.compute)};
  check_pointer({"weights'", weights.data(), &span, false});
}

OperandSpans spans_of(const Problem& problem) {
  OperandSpans spans{.input = side_span(problem, Side::input),
                     .output = side_span(problem, Side::output),
                     .scales = {{0, scales_bytes(problem)}, alignof(float)},
                     .is_in_place = problem.in_place,
                     .fields = problem.fields};
  if (problem.precision.is_instrumented) spans.statistics = {{0, sizeof(wingbeat_statistics)}, alignof(long long)};
  if (convolves(problem)) {
    const Problem preparing = filter_problem(problem);
    spans.given_filter = side_span(preparing, Side::input);
    spans.filter = {byte_span(preparing, Side::output), alignment_of(prepared_scalar(problem))};
  }
  return spans;
}

ByteSpan input_array_span(const OperandSpans& spans) {
  const ByteSpan& in = spans.input;
  const ByteSpan& out = spans.output;
  if (!spans.is_in_place) return in;
  const int64_t first = std::min(in.first, out.first);
  return {first, std::max(in.first + in.size, out.first + out.size) - first};
}

ByteSpan aligned_span(const ByteSpan& span) {
  constexpr int64_t kAllocationAlignment = 256;
  const int64_t before = round_up(-span.first, kAllocationAlignment);
  return {-before, before + round_up(span.first + span.size, kAllocationAlignment)};
}

bool overlap(const Region& a, const Region& b) {
  return a.size > 0 && b.size > 0 && std::less{}(a.first, b.first + b.size) && std::less{}(b.first, a.first + a.size);
}

void check_operands(const Operands& operands, const OperandSpans& spans, int64_t workspace_bytes) {
  if (operands.workspace_bytes < static_cast<size_t>(workspace_bytes))
    reject("the workspace has {} bytes, and this plan needs {}", operands.workspace_bytes, workspace_bytes);
  const OperandSpan workspace{{0, workspace_bytes}};
  // Only the operands that the problem has, so that a plain execution pays for no others.
  std::array<NamedOperand, 6> all;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  size_t count = 0;
  const auto add = [&](const NamedOperand& operand) {
    if (operand.span->size > 0) all[count++] = operand;
  };
  add({"input", operands.input, &spans.input, spans.is_in_place});
  add({"output", operands.output, &spans.output, true});
  add({"prepared filter", operands.filter, &spans.filter, false});
  add({"statistics", operands.statistics, &spans.statistics, true});
  add({"scales", operands.scales, &spans.scales, true});
  add({"workspace", operands.workspace, &workspace, true});
  for (size_t later = 0; later < count; ++later) {
    check_pointer(all[later]);
    const bool are_sides = all[later].span == &spans.output;
    if (are_sides && spans.is_in_place) continue;
    for (size_t earlier = 0; earlier < later; ++earlier) {
      if (!clash(all[earlier], all[later])) continue;
      reject("the {} and the {} overlap: use separate buffers{}", all[earlier].name, all[later].name,
             are_sides ? ", or add inplace to the problem" : "");
    }
  }
  if (spans.is_in_place && operands.input != operands.output)
    reject("an inplace plan needs the same pointer for input and output");
}

void check_fields(const Operands& operands, const OperandSpans& spans, int64_t workspace_bytes) {
  if (operands.fields == nullptr) reject("this plan has several fields: pass them to wingbeat_execute_bound");
  const OperandSpan workspace{{0, workspace_bytes}};
  std::array<NamedOperand, 2 * wb::kMostFields + 1> all;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  all[0] = {"workspace", operands.workspace, &workspace, true};
  size_t count = 1;
  for (const Side side : kSides) {
    for (int field = 0; field < spans.field_count(side); ++field) {
      const NamedOperand next{side == Side::input ? "input field" : "output field", operands.fields->at(side).at(field),
                              &spans.of(side), side == Side::output};
      if (next.pointer == nullptr)
        reject("{} {} is NULL or not bound: the problem has {}", next.name, field, spans.field_count(side));
      check_pointer(next);
      for (const NamedOperand& earlier : std::span(all).first(count)) {
        if (clash(earlier, next))
          reject("{} {} overlaps an earlier field or the workspace: use separate buffers", next.name, field);
      }
      all.at(count++) = next;
    }
  }
}

}  // namespace wingbeat::engine
