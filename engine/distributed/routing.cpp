// How a stage's kernels find the messages: its problem, and the tables of codelets/distributed/tables.hpp.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <iterator>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "engine/distributed/local_work.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine::distributed {
namespace {

// A stage as a problem for one device. Its load code unpacks and its store code packs, so neither costs a trip through
// memory. It is the same for every rank and chunk.

// The largest chunk of any rank.
Box padded_chunk(const Stage& stage, const Layout& layout) {
  return stage.chunk_of({.upper = largest_extents(layout)}, 0);
}

std::string listed(const Point& values, Axes axes, std::string_view separator) {
  std::vector<int64_t> chosen;
  for (int axis = 0; axis < kAxes; ++axis) {
    if (axes[axis]) chosen.push_back(values[axis]);
  }
  return chosen.empty() ? "1" : fmt::format("{}", fmt::join(chosen, separator));
}

// The strides only tell the planner what lies near what. A stage that transforms nothing has a length of 1.
std::string transform_text(const Transform& transform, const Stage& stage) {
  const Box input = padded_chunk(stage, stage.before);
  Axes batch;
  for (int axis = 0; axis < kAxes; ++axis) batch[axis] = !stage.axes[axis] && input.extent(axis) > 1;
  const bool is_real_axis = transform.is_real && stage.axes[kLastAxis];
  const char* const name = is_real_axis ? "rfft" : (transform.is_complex(stage.done) ? "fft" : "hadamard");
  std::string text =
      fmt::format("{} {} {} batch={} norm=none scale={} itype=none otype=none{}", name,
                  listed(transform.shape, stage.axes, "x"), transform.type, listed(input.upper, batch, "x"),
                  stage.scale, transform.is_inverse && stage.axes.any() ? " inverse" : "");
  for (const char side : {'i', 'o'}) {
    const Point strides = packed_strides(side == 'i' ? input : padded_chunk(stage, stage.after));
    text +=
        fmt::format(" {0}stride={1} {0}dist={2}", side, listed(strides, stage.axes, ","), listed(strides, batch, ","));
  }
  return text;
}

std::string place_text(const Stage& stage) {
  Point extents = padded_chunk(stage, stage.before).upper;
  int64_t rows = 1;
  for (int axis = 0; axis < kAxes; ++axis) rows *= stage.axes[axis] ? 1 : extents[axis];
  for (int axis = 0; axis < kAxes; ++axis) extents[axis] *= stage.axes[axis] ? 0 : 1;
  return fmt::format(
      "  const route::Job* const job = at.pointer<const route::Job>({});\n"
      "  const route::Place place = route::place_of<{}, {}>(job, at.position, at.row);\n",
      int{kJobArgument}, rows <= std::numeric_limits<unsigned>::max() ? "unsigned" : "long long",
      fmt::join(extents, ", "));
}

// What load and store code both begin with.
std::string side_text(bool is_complex, const Exchange* exchange) {
  const int parts = is_complex ? 2 : 1;
  return fmt::format(
      "#include \"codelets/hardware.hpp\"\n#include \"codelets/distributed/route.hpp\"\n"
      "using Number = {};\nusing Side = route::{};\n",
      is_complex ? "complex<real>" : "real",
      exchange == nullptr
          ? fmt::format("InArray<real, {}>", parts)
          : fmt::format("InMessages<real, {}, {}, {}>", parts, exchange->format.bits, exchange->format.group_axis));
}

using wb::route::Cell;
using wb::route::Job;
using wb::route::Messages;

template <class Entry>
int64_t append(std::vector<std::byte>& tables, const std::vector<Entry>& entries) {
  const int64_t offset = round_up(std::ssize(tables), alignof(Job));
  const std::span<const std::byte> bytes = std::as_bytes(std::span(entries));
  tables.resize(offset);
  tables.insert(tables.end(), bytes.begin(), bytes.end());
  return offset;
}

wb::route::Bounds bounds_of(const Box& box) {
  wb::route::Bounds bounds{};
  std::copy(box.lower.begin(), box.lower.end(), bounds.lower);
  std::copy(box.upper.begin(), box.upper.end(), bounds.upper);
  return bounds;
}

// How far the box's first element is from coordinate zero, were the box's own rows to run on that far.
int64_t lead_of(const Box& box) {
  int64_t lead = 0;
  for (int axis = 0; axis < kAxes; ++axis) lead = lead * box.extent(axis) + box.lower[axis];
  return lead;
}

Cell cell_of(const Message& message, const Format& format) {
  const Box& box = message.box;
  Cell cell{.values = message.offset - lead_of(box) * format.element_bytes(),
            .exponents =
                message.offset + format.exponents_byte(box) - lead_of(format.groups_of(box)) * int64_t{sizeof(short)},
            .first = static_cast<int>(box.lower[format.group_axis])};
  for (int axis = 1; axis < kAxes; ++axis) cell.extent[axis - 1] = static_cast<int>(box.extent(axis));
  return cell;
}

// For each of the box's planes across `axis`, how many borders of messages come before it.
std::vector<int> borders_before(const Box& box, int axis, const std::vector<Message>& messages) {
  std::vector<int> counts(box.extent(axis));
  for (const Message& message : messages) counts[message.box.lower[axis] - box.lower[axis]] = 1;
  counts[0] = 0;
  for (size_t plane = 1; plane < counts.size(); ++plane) counts[plane] += counts[plane - 1];
  return counts;
}

// The messages tile `box`. Offsets are from the start of the tables.
Messages add_messages(std::vector<std::byte>& tables, const Box& box, const Exchange& exchange,
                      std::vector<Message> Round::*list) {
  std::vector<Message> messages = exchange.kept;
  for (const Round& round : exchange.rounds)
    messages.insert(messages.end(), (round.*list).begin(), (round.*list).end());
  Messages route{};
  std::array<std::vector<int>, kAxes> lists;
  int count = 1;
  for (int axis = kLastAxis; axis >= 0; --axis) {
    lists[axis] = borders_before(box, axis, messages);
    const int cells_along = lists[axis].back() + 1;
    for (int& entry : lists[axis]) entry *= count;
    count *= cells_along;
    route.list[axis] = append(tables, lists[axis]) - box.lower[axis] * int64_t{sizeof(int)};
  }
  std::vector<Cell> cells(count);
  for (const Message& message : messages) {
    std::vector<int> numbers{0};
    for (int axis = 0; axis < kAxes; ++axis) {
      const auto first = lists[axis].begin() + (message.box.lower[axis] - box.lower[axis]);
      std::vector<int> terms;
      std::unique_copy(first, first + message.box.extent(axis), std::back_inserter(terms));
      for (const int number : std::exchange(numbers, {})) {
        for (const int term : terms) numbers.push_back(number + term);
      }
    }
    for (const int number : numbers) cells[number] = cell_of(message, exchange.format);
  }
  route.cells = append(tables, cells);
  return route;
}

}  // namespace

StageProblem stage_problem(const Transform& transform, const Stage& stage, const Exchange* before,
                           const Exchange* after) {
  std::string text = transform_text(transform, stage);
  const std::string source = fmt::format("at.pointer<const char>({})", int{kSourceArgument});
  std::string absmax;
  if (after != nullptr && after->format.bits > 0 && stage.axes.any()) {
    text += fmt::format(" group={}", after->format.group());
    absmax = ", at.absmax";
  } else if (after != nullptr && after->format.bits > 0) {
    absmax = fmt::format(", route::InArray<real, {}>::absmax(job, {}, place)", after->format.parts, source);
  }
  return {text,
          fmt::format(
              "{}Number load(Number, Element at) {{\n{}  return bit_cast<Number>(Side::load(job, {}, place));\n}}\n",
              side_text(transform.is_complex(stage.done), before), place_text(stage), source),
          fmt::format("{}void store(Number value, Element at) {{\n{}"
                      "  Side::store(job, at.pointer<char>({}), place, bit_cast<Side::Value>(value){});\n}}\n",
                      side_text(transform.is_complex(stage.done | stage.axes), after), place_text(stage),
                      int{kTargetArgument}, absmax)};
}

ProblemHandle create_problem(const StageProblem& problem) {
  const std::array<wingbeat_attachment, 2> code{{{WINGBEAT_LOAD_CODE, problem.load.data(), problem.load.size()},
                                                 {WINGBEAT_STORE_CODE, problem.store.data(), problem.store.size()}}};
  return {detail::result_of<wingbeat_problem*>(wingbeat_problem_create_with, problem.text.c_str(), code.data(),
                                               code.size()),
          wingbeat_problem_destroy};
}

std::vector<std::byte> routing_tables(const Stage& stage, int rank, const Exchange* before, const Exchange* after,
                                      const Holding& array) {
  std::vector<std::byte> tables(stage.chunks * sizeof(Job));
  Job job{};
  if (before != nullptr) job.received = add_messages(tables, stage.before[rank], *before, &Round::receives);
  if (after != nullptr) job.sent = add_messages(tables, stage.after[rank], *after, &Round::sends);
  std::copy(array.strides.begin(), array.strides.end(), job.array.stride);
  job.array.origin =
      -std::inner_product(array.strides.begin(), array.strides.end(), array.box.lower.begin(), int64_t{0});
  job.bounds = bounds_of(array.box);
  for (int chunk = 0; chunk < stage.chunks; ++chunk) {
    job.chunk = bounds_of(stage.chunk_of(stage.after[rank], chunk));
    std::memcpy(tables.data() + chunk * sizeof(Job), &job, sizeof(Job));
    for (Messages* route : {&job.received, &job.sent}) {  // The next Job is that much nearer.
      route->cells -= int64_t{sizeof(Job)};
      for (long long& list : route->list) list -= int64_t{sizeof(Job)};
    }
  }
  return tables;
}

}  // namespace wingbeat::engine::distributed
