#include "tools/cli/filters.hpp"

#include <CLI/StringTools.hpp>
#include <algorithm>
#include <iterator>
#include <numeric>
#include <sstream>

#include "engine/files/refuse.hpp"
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
    files::refuse("the filter's file has the shape {}: it must end in {} of taps, as SHAPE has{}",
                  npy::shape_text(file_shape), rank == 1 ? "one axis" : fmt::format("{} axes", rank),
                  limbs ? ", and then 4 uint64 limbs" : "");
  }
  if (npy::element_count(file_shape) == 0) {
    files::refuse("the filter's file has the shape {}: save at least one value", npy::shape_text(file_shape));
  }
  const auto end = file_shape.end() - (limbs ? 1 : 0);
  return {Shape(end - rank, end), npy::element_count(Shape(file_shape.begin(), end - rank))};
}

// Row r meets filter r modulo their count, and likewise a modulus. A number that no word holds has a residue for each
// modulus, so then the filters are repeated until each meets only one.
std::vector<std::byte> converted(const npy::NpyArray& array, const Problem& problem) {
  const Layout layout = problem.filter();
  const Shape& shape = array.header.shape;
  const npy::Format format{word_dtype(problem, npy::stored_dtype(problem.type_name(), layout.is_complex), "fsigned"),
                           npy::packed_strides(shape)};
  const std::vector<Limbs> moduli = has_limbs(problem) ? std::vector<Limbs>() : problem.moduli();
  const int64_t taps = npy::element_count(layout.shape);
  int64_t first = 0;
  int64_t count = problem.filter_count();
  const npy::Wrap wrap = [&](long double value, int64_t element) {
    count = std::lcm(count, std::ssize(moduli));
    return residue_of(value, moduli[(first + element / taps) % moduli.size()][0], format.dtype);
  };
  std::vector<std::byte> filters;
  for (; first < count; first += problem.filter_count()) {
    filters.resize(filters.size() + layout.bytes);
    npy::convert(shape, array.header.format(), array.data.data(), format, &filters[filters.size() - layout.bytes],
                 moduli.empty() ? npy::Wrap() : wrap);
  }
  return filters;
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
    if (array_) files::refuse("--filter is for convolve, and '{}' takes no filter: leave it out", problem.text());
    return {};
  }
  if (!array_) files::refuse("convolve needs a filter: name its .npy file with --filter");
  const Layout layout = problem.filter();
  const Shape& file_shape = array_->header.shape;
  const FilterShape shape = filter_shape(file_shape, std::ssize(layout.shape), has_limbs(problem));
  if (shape.taps != layout.shape || shape.count != problem.filter_count()) {
    files::refuse(
        "the problem has filter={} filters={}, and the filter's file has the shape {}: leave those options out",
        fmt::join(layout.shape, "x"), problem.filter_count(), npy::shape_text(file_shape));
  }
  try {
    return converted(*array_, problem);
  } catch (const files::Refusal& refusal) {
    files::refuse("in the filter, {}", refusal.what());
  }
}

}  // namespace wingbeat::cli
