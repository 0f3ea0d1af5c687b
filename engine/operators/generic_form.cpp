#include "engine/operators/generic_form.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/layout.hpp"

namespace wingbeat::engine {
namespace {

// Kernels keep rows and pitches in 32 bits, and a tile's overhang can double them.
constexpr int64_t kNarrow = int64_t{1} << 30;
constexpr int64_t kTypicalPitch = 4096;
constexpr int64_t kFarthestColumns = 16;
constexpr int64_t kLeastStrips = 4;         // Fewer would waste too much on the last one's overhang,
constexpr double kHarmlessBytes = 2 << 20;  // unless that is less than the launch takes.
constexpr int64_t kLeastAnyWidth = 16;      // A narrower matrix would not fill one tile.

size_t number_of(Side side) { return static_cast<size_t>(side); }

// How many of the transform's axes step further in memory than this batch axis.
size_t axes_outside(const Problem& form, const Axis& batch, Side side) {
  return std::ranges::count_if(form.axes, [&](const Axis& axis) {
    return batch.stride(side) != 0 && axis.length > 1 && std::abs(axis.stride(side)) > std::abs(batch.stride(side));
  });
}

int64_t pitch_of(const Problem& form, Side side) {
  int64_t pitch = 0;
  for (const Axis& axis : form.axes) pitch = std::gcd(pitch, axis.stride(side));
  return pitch;
}

// The elements from a row's first to its last, or to where an in-place real row's spectrum ends.
int64_t row_span(const Problem& form, Side side) {
  int64_t span = 1;
  for (size_t axis = 0; axis < form.axes.size(); ++axis)
    span += (stored_extent(form, axis, side) - 1) * std::abs(form.axes[axis].stride(side));
  return span;
}

int64_t elements_in_access(const Problem& form, Side side) {
  return std::max(1, kWidestAccessBytes / element_bytes(form, side));
}

// From one cache line to eight, so that a tile rarely spans two strips and the last one's overhang is small.
int64_t strip_width(int64_t columns, int bytes) {
  const int64_t line = std::max<int64_t>(8, kLineBytes / bytes);
  return std::clamp<int64_t>(static_cast<int64_t>(std::bit_floor(uint64_t(columns / 6))), line, 8 * line);
}

class Generaliser {
 public:
  explicit Generaliser(const Problem& form) : form_(form), generic_{form}, rows_(form.batch) {
    std::erase(rows_, Axis{1, 0, 0});
  }

  std::optional<GenericForm> run() {
    if (form_.fusion.ends && ends_of(form_).numbering->has_new_batch_axis) return std::nullopt;
    lengths_ = form_.op->generalise(generic_.problem);
    const bool is_packed = form_.batch.size() == 1 && form_.batch == with_packed_strides(form_).batch;
    if ((is_packed && !lengths_) || !take_inner_axis()) return std::nullopt;
    if (lengths_) take_lengths();
    if (rows_.empty()) rows_.push_back({1});
    int64_t count = 1;
    for (const Axis& axis : rows_) count *= axis.length;
    if (count >= kNarrow || rows_.size() > wb::kRowAxes) return std::nullopt;
    take_rows(count);
    return std::move(generic_);
  }

 private:
  // False if a batch axis lies inside the transform's, and cannot be cut into strips.
  bool take_inner_axis() {
    auto inner = rows_.end();
    for (auto axis = rows_.begin(); axis != rows_.end(); ++axis) {
      for (const Side side : kSides) {
        if (axis->length == 1 || axes_outside(form_, *axis, side) == 0) continue;
        const bool is_nearer = inner == rows_.end() || std::abs(axis->stride(side)) < std::abs(inner->stride(side));
        if (is_nearer) inner = axis;
      }
    }
    if (inner == rows_.end()) return true;
    const Axis columns = *inner;
    rows_.erase(inner);
    return cut_into_strips(columns);
  }

  bool cut_into_strips(const Axis& columns) {
    const bool changes_type = form_.in_place && stored_type(form_, Side::input) != stored_type(form_, Side::output);
    if (form_.fusion.ends || form_.op->rows_differ(form_) || changes_type || (lengths_ && lengths_->segments > 0))
      return false;
    const bool has_any_width = form_.op->takes_any_width(form_) && columns.length >= kLeastAnyWidth;
    int64_t width = 0;
    for (const Side side : kSides) {
      if (axes_outside(form_, columns, side) < form_.axes.size()) continue;
      const int64_t pitch = pitch_of(form_, side);
      if (std::abs(columns.stride(side)) > kFarthestColumns || pitch >= kNarrow ||
          row_span(form_, side) / pitch >= kNarrow) {
        return false;
      }
      generic_.sizes.pitches[number_of(side)] = static_cast<int>(pitch);
      width = std::max(width, strip_width(has_any_width ? 1 : columns.length, element_bytes(form_, side)));
    }
    if (width == 0 || columns.length >= kNarrow || !(has_any_width || fills_strips(columns.length, width)))
      return false;
    strip_ = {width, columns.input_stride, columns.output_stride};
    rows_.push_back({ceil_div(columns.length, width), width * columns.input_stride, width * columns.output_stride});
    generic_.sizes.columns = static_cast<int>(columns.length);
    generic_.sizes.allowed_vector = static_cast<int>(allowed_vector(columns.length));
    generic_.shape.has_strips = true;
    generic_.shape.has_any_width = has_any_width;
    generic_.shape.has_ragged_strips =
        has_any_width || is_ragged(columns.length, Side::input) || is_ragged(columns.length, Side::output);
    generic_.shape.has_strip_vectors = has_any_width || !generic_.shape.has_ragged_strips;
    for (const Side side : kSides) take_pitch(side);
    return true;
  }

  // In elements. With no pitch, the side's rows are a constant distance apart.
  int64_t row_alignment(Side side) const {
    const int64_t pitch = generic_.sizes.pitches[number_of(side)];
    return pitch == 0 ? elements_in_access(form_, side) : std::gcd(pitch, alignment(side));
  }

  int64_t allowed_vector(int64_t columns) const {
    for (const Side side : kSides) {
      if (row_alignment(side) != elements_in_access(form_, side)) columns = std::gcd(columns, row_alignment(side));
    }
    return columns;
  }

  // A vector is tested against the bound only once, and may hold as many elements as an access holds scalars.
  bool is_ragged(int64_t columns, Side side) const {
    const int64_t longest = std::max(2, kWidestAccessBytes / bytes_of(stored_type(form_, side).scalar));
    return columns % longest != 0 || row_alignment(side) != elements_in_access(form_, side);
  }

  bool fills_strips(int64_t columns, int64_t width) const {
    if (columns % width == 0 || columns >= kLeastStrips * width) return true;
    double wasted_bytes = double(round_up(columns, width) - columns) * element_bytes(form_, Side::output);
    for (const Axis& axis : form_.axes) wasted_bytes *= double(axis.length);
    for (const Axis& axis : rows_) wasted_bytes *= double(axis.length);
    return (wasted_bytes <= kHarmlessBytes) != form_.swaps_strips;
  }

  void take_pitch(Side side) {
    const int64_t pitch = generic_.sizes.pitches[number_of(side)];
    if (pitch == 0) return;
    const bool is_odd = generic_.shape.has_ragged_strips && !generic_.shape.has_any_width;
    const int64_t typical = kTypicalPitch + (is_odd ? 1 : 0);
    generic_.shape.pitches.at(number_of(side)) = typical;
    for (Axis& axis : generic_.problem.axes) axis.stride(side) = axis.stride(side) / pitch * typical;
  }

  void take_lengths() {
    std::ranges::transform(lengths_->lengths, generic_.sizes.lengths, [](int64_t n) { return static_cast<int>(n); });
    generic_.shape.has_segments = lengths_->segments > 0;
    if (lengths_->segments > 0) rows_.push_back({lengths_->segments});
  }

  // The most elements, up to one wide access, that every row's distance is a multiple of.
  int64_t alignment(Side side) const {
    int64_t common = elements_in_access(form_, side);
    for (const Axis& axis : rows_) common = std::gcd(common, axis.stride(side));
    return common;
  }

  int64_t typical_distance(Side side) const {
    const Problem& problem = generic_.problem;
    const Side other = side == Side::input ? Side::output : Side::input;
    if (form_.in_place && !stored_type(form_, side).is_complex && stored_type(form_, other).is_complex)
      return 2 * typical_distance(other);
    const int64_t whole = elements_in_access(form_, side);
    const int64_t span = row_span(problem, side);
    // Behind a view of any length, elements move one by one.
    if (lengths_ && lengths_->has_view.at(number_of(side))) return round_up(span, kLineBytes);
    int64_t distance = rows_.back().stride(side) == span ? span : round_up(span, kLineBytes) + kLineBytes;
    int64_t common = alignment(side);
    if (strip_) {
      distance = std::abs(rows_.back().stride(side));
      if (generic_.shape.has_ragged_strips && generic_.shape.pitches.at(number_of(side)) != 0) return distance;
      if (generic_.shape.pitches.at(number_of(side)) == 0) common = std::gcd(common, strip_->stride(side));
    }
    while (std::gcd(distance, whole) != common) ++distance;
    return distance;
  }

  void take_rows(int64_t count) {
    generic_.problem.batch = {{count, typical_distance(Side::input), typical_distance(Side::output)}};
    if (strip_) generic_.problem.batch.push_back(*strip_);
    generic_.shape.row_axes = static_cast<int>(rows_.size());
    for (size_t place = 0; place < rows_.size(); ++place) {
      const Axis& axis = rows_[rows_.size() - 1 - place];
      generic_.sizes.extents[place] = static_cast<unsigned>(axis.length);
      generic_.sizes.reciprocals[place] = UINT64_MAX / axis.length;
      for (const Side side : kSides) generic_.sizes.distances[number_of(side)][place] = axis.stride(side);
    }
  }

  const Problem& form_;
  GenericForm generic_;
  std::vector<Axis> rows_;  // The slowest first.
  std::optional<Axis> strip_;
  std::optional<LaunchLengths> lengths_;
};

}  // namespace

GenericForm generic_form(const Problem& form) {
  std::optional<GenericForm> generic = transform_count(form) > 0 ? Generaliser(form).run() : std::nullopt;
  return generic ? std::move(*generic) : GenericForm{form};
}

}  // namespace wingbeat::engine
