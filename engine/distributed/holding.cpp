#include "engine/distributed/holding.hpp"

#include <algorithm>
#include <numeric>

#include "engine/common/error.hpp"

namespace wingbeat::engine::distributed {
namespace {

constexpr int64_t kLongestSpan = int64_t{1} << 56;

std::string_view name_of(End end) { return end == End::input ? "input" : "output"; }

Holding with_strides(const Transform& transform, End end, const Box& box, const Point& strides) {
  const int parts = transform.is_complex(done_at(transform, end)) ? 2 : 1;
  return {box, strides, transform.is_empty ? 0 : span_of(box, strides) * parts * transform.real_bytes};
}

Box checked_box(const Transform& transform, End end, const wingbeat_box& given) {
  const Box whole = transform.whole(done_at(transform, end));
  Box box = whole;
  std::copy_n(given.lower, transform.rank, box.lower.begin() + transform.first_axis());
  std::copy_n(given.upper, transform.rank, box.upper.begin() + transform.first_axis());
  for (int axis = 0; axis < kAxes; ++axis) {
    if (box.upper[axis] == box.lower[axis]) return {};
  }
  for (int axis = 0; axis < kAxes; ++axis) {
    if (box.lower[axis] < 0 || box.upper[axis] < box.lower[axis] || box.upper[axis] > whole.upper[axis]) {
      reject(
          "the {0} box {1} is not within the {0}'s {2}: each axis needs lower <= upper, and upper is one past the end",
          name_of(end), to_text(transform, box), to_text(transform, whole));
    }
  }
  return box;
}

void check_strides(End end, const Box& box, const Point& strides) {
  std::array<int, kAxes> order{};
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int a, int b) { return strides[a] < strides[b]; });
  int64_t span = 1;
  for (const int axis : order) {
    if (strides[axis] < (box.extent(axis) > 1 ? span : 0) || strides[axis] > kLongestSpan / box.upper[axis]) {
      reject(
          "the {} box cannot have a stride or distance of {}: each must step over all that the smaller ones span, or "
          "all be 0 for a packed array",
          name_of(end), strides[axis]);
    }
    span += (box.extent(axis) - 1) * strides[axis];
  }
}

}  // namespace

Holding holding_of(const Transform& transform, End end, const Box& box) {
  Box padded = box;
  // As on one device, real rows that are transformed in place have room for their spectrum.
  if (transform.is_in_place && !transform.is_complex(done_at(transform, end)) &&
      box.extent(kLastAxis) == transform.shape[kLastAxis]) {
    padded.upper[kLastAxis] = 2 * (transform.shape[kLastAxis] / 2 + 1);
  }
  return with_strides(transform, end, box, packed_strides(padded));
}

Holding holding_of(const Transform& transform, End end, const wingbeat_box& given) {
  const Box box = checked_box(transform, end, given);
  Point strides{};
  std::copy_n(given.strides, transform.rank, strides.begin() + transform.first_axis());
  strides[transform.batch_axis()] = given.distance;
  if (strides == Point{} || box.is_empty()) return holding_of(transform, end, box);
  check_strides(end, box, strides);
  return with_strides(transform, end, box, strides);
}

wingbeat_box public_box(const Transform& transform, const Holding& holding) {
  wingbeat_box box{.distance = holding.strides[transform.batch_axis()]};
  std::copy_n(holding.box.lower.begin() + transform.first_axis(), transform.rank, box.lower);
  std::copy_n(holding.box.upper.begin() + transform.first_axis(), transform.rank, box.upper);
  std::copy_n(holding.strides.begin() + transform.first_axis(), transform.rank, box.strides);
  return box;
}

std::string to_text(const Transform& transform, const Box& box) {
  std::string text;
  for (int axis = transform.first_axis(); axis < kAxes; ++axis) {
    text += fmt::format("{}[{}, {})", text.empty() ? "" : " x ", box.lower[axis], box.upper[axis]);
  }
  return text;
}

void check_cover(const Transform& transform, End end, const Layout& layout, int rank) {
  const Box whole = transform.whole(done_at(transform, end));
  int64_t held = 0;
  for (int other = 0; other < std::ssize(layout); ++other) {
    held = std::min(held + layout[other].volume(), whole.volume());
    const Box both = intersection(layout[rank], layout[other]);
    if (other != rank && !both.is_empty()) {
      reject("the {} boxes of ranks {} and {} overlap in {}: give each element to one rank", name_of(end), rank, other,
             to_text(transform, both));
    }
  }
  if (held < whole.volume()) {
    const int64_t batch = whole.extent(transform.batch_axis());
    reject("the {} boxes leave a gap: they hold {} of the {} elements of {}, and each needs a rank", name_of(end),
           held / batch, whole.volume() / batch, to_text(transform, whole));
  }
}

}  // namespace wingbeat::engine::distributed
