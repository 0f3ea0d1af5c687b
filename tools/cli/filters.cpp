#include "tools/cli/filters.hpp"

#include <CLI/StringTools.hpp>
#include <algorithm>
#include <iterator>
#include <sstream>

#include "npy/refuse.hpp"
#include "tools/cli/arrangement.hpp"
#include "tools/cli/residues.hpp"

namespace wingbeat::cli {
namespace {

struct FilterShape {
  Shape taps;
  int64_t count = 1;
};

FilterShape filter_shape(const Shape& file_shape, int64_t rank, bool limbs) {
  if (std::ssize(file_shape) < rank + (limbs ? 1 : 0) || (limbs && file_shape.back() != std::ssize(Limbs{}))) {
    npy::refuse("the filter's file has the shape {}: it must end in {} of taps, as SHAPE has{}",
                npy::shape_text(file_shape), rank == 1 ? "one axis" : fmt::format("{} axes", rank),
                limbs ? ", and then 4 uint64 limbs" : "");
  }
  if (npy::element_count(file_shape) == 0) {
    npy::refuse("the filter's file has the shape {}: save at least one value", npy::shape_text(file_shape));
  }
  const auto end = file_shape.end() - (limbs ? 1 : 0);
  return {Shape(end - rank, end), npy::element_count(Shape(file_shape.begin(), end - rank))};
}

}  // namespace

FilterFile::FilterFile(const std::optional<std::string>& path, bool has_two_limbs) {
  if (path) array_ = npy::read_npy(*path);
  if (path && has_two_limbs) array_->header.take_limb_axis("filter");
}

// The text may not be valid until it has the filter's shape, so it cannot be parsed first.
std::string FilterFile::completed(const std::string& text) const {
  std::istringstream stream(CLI::detail::to_lower(text));
  const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
  if (!array_ || words.size() < 3 || words[0] != "convolve") return text;
  const FilterShape shape =
      filter_shape(array_->header.shape, std::ranges::count(words[1], 'x') + 1, words[2] == "u256");
  const auto unless_given = [&](const char* name, const Shape& value) {
    const bool given = std::ranges::any_of(words, [&](const std::string& word) { return word.starts_with(name); });
    return given ? "" : fmt::format(" {}{}", name, fmt::join(value, "x"));
  };
  return text + unless_given("filter=", shape.taps) + unless_given("filters=", {shape.count});
}

std::vector<std::byte> FilterFile::filters_for(const Problem& problem) const {
  if (problem.filter_count() == 0) {
    if (array_) npy::refuse("--filter is for convolve, and '{}' takes no filter: leave it out", problem.text());
    return {};
  }
  if (!array_) npy::refuse("convolve needs a filter: name its .npy file with --filter");
  const Layout layout = problem.filter();
  const Shape& file_shape = array_->header.shape;
  const FilterShape shape = filter_shape(file_shape, std::ssize(layout.shape), has_limbs(problem));
  if (shape.taps != layout.shape || shape.count != problem.filter_count()) {
    npy::refuse("the problem has filter={} filters={}, and the filter's file has the shape {}: leave those options out",
                fmt::join(layout.shape, "x"), problem.filter_count(), npy::shape_text(file_shape));
  }
  const Placement placement{
      file_shape, {npy::stored_dtype(problem.type_name(), layout.is_complex), npy::packed_strides(file_shape)}};
  std::vector<std::byte> filters(layout.bytes);
  try {
    npy::convert(file_shape, array_->header.format(), array_->data.data(), placement.format, filters.data());
  } catch (const npy::Refusal& refusal) {
    npy::refuse("in the filter, {}", refusal.what());
  }
  check_filters_reduced(problem, placement, filters.data());
  return filters;
}

}  // namespace wingbeat::cli
