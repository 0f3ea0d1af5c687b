#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/common/scratch_folder.hpp"
#include "engine/common/split.hpp"
#include "engine/files/files.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/options.hpp"
#include "tests/support/operators.hpp"
#include "tests/transforms/random_case.hpp"

namespace wingbeat::testing {
namespace {

std::string identity_option() {
  static const engine::ScratchFolder folder;
  static const std::string option = [] {
    const std::string path = folder.path() / "identity.cu";
    files::write_file(path, {std::as_bytes(std::span(std::string_view("value")))});
    return "between=" + engine::quoted_name(path);
  }();
  return option;
}

// Nothing for a transform that no round trip goes by.
std::string trip_through(const engine::Problem& transform) {
  constexpr std::array<std::string_view, 11> kKept{"batch",   "inverse", "norm", "compute", "samples",   "modes",
                                                   "modulus", "field",   "root", "coset",   "negacyclic"};
  // Unscaled, the result would leave a half's range.
  const bool overflows = transform.type == engine::Scalar::f16 && transform.norm == engine::Norm::none;
  if (via(transform) == Via::dht || transform.pad || overflows || ntt_of(transform).extend > 1) return {};
  const std::string text = engine::to_text(transform);
  const std::vector<std::string_view> words = engine::split(text, ' ');
  std::string trip = fmt::format("roundtrip {} {} via={} {}", words[1], words[2], words[0], identity_option());
  for (const std::string_view word : words) {
    if (std::ranges::count(kKept, engine::option_name(word)) > 0) trip += fmt::format(" {}", word);
  }
  return trip;
}

std::string draw_overlap_add(Dice& dice, int64_t most_points) {
  const int64_t length = dice.one_in(2) ? dice.between(2, 300) : int64_t{1} << dice.between(2, 10);
  const int64_t hop = dice.between((length + 19) / 20, length + 2);
  const int64_t frames = (length - 1) / hop + dice.between(1, 20);
  const int64_t batch = std::clamp<int64_t>(most_points / (frames * length), 1, 40);
  const char* const type = dice.pick({"f32", "f32", "f64", "bf16"});
  return fmt::format("overlap-add {}x{} {} hop={} batch={}", frames, length, type, hop, batch);
}

}  // namespace

Case random_job_case(uint64_t seed, int64_t most_points) {
  Dice dice(seed);
  std::string text = dice.one_in(4) ? draw_overlap_add(dice, most_points) : "";
  while (text.empty()) {
    const auto draw = dice.pick({random_case, random_pruned_case, random_ntt_case});
    text = trip_through(engine::parse_problem(draw(dice.between(1, 1 << 30), most_points).problem));
  }
  return laid_out(dice, engine::parse_problem(text), seed);
}

}  // namespace wingbeat::testing
