// Problems, mappings, load and store code, and manifests.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/common/code_text.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/list.hpp"
#include "engine/operators/ntt/definition.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/layout.hpp"
#include "engine/runtime/deploy/manifest.hpp"
#include "engine/runtime/tuning/notes.hpp"
#include "tests/fuzz/rules.hpp"

namespace wingbeat::fuzz {
namespace {

using namespace engine;

std::optional<Problem> problem_in(std::string_view text) {
  std::optional<Problem> problem;
  if (!may_name_other_folder(text)) accepts([&] { problem = parse_problem(text); });
  return problem;
}

// All that is asked of a problem before it is planned, none of which may refuse.
void check_queries(const Problem& problem) {
  const Problem form = planning_form(problem);
  for (const Side side : kSides) {
    const ByteSpan span = byte_span(problem, side);
    require(span.first <= 0 && span.size >= -span.first, "a span holds index zero");
    require(byte_span(form, side).size == span.size, "normalising keeps the span");
  }
  require(scales_bytes(problem) >= 0 && !std::isnan(total_scale(problem)), "sizes and scales are numbers");
  require(!key_of(form).problem.empty(), "a problem has a key");
  batched_form(problem);
  if (goes_by(problem, ntt_operator()) && !ntt_of(problem).smallest_root) defining_root(problem, 0, 0);
}

bool run_problem(const Workbench&, std::string_view input) {
  const std::optional<Problem> problem = problem_in(input);
  if (!problem) return false;
  const std::string text = to_text(*problem);
  const Problem again = parse_problem(text);
  require(again == *problem && to_text(again) == text, "a problem's text parses back to it");
  check_queries(*problem);
  if (convolves(*problem)) check_queries(filter_problem(*problem));
  return true;
}

bool run_planner(const Workbench&, std::string_view input) {
  const std::optional<Problem> problem = problem_in(input);
  Blueprint blueprint;
  // The oldest architecture has the least room and the quickest search, and sm_90 has the calibration.
  const DeviceSpec spec = typical_card(input.size() % 8 == 0 ? 90 : 75).spec;
  if (!problem || !accepts([&] { blueprint = make_blueprint(*problem, spec); })) return false;
  check_blueprint(blueprint);
  const Blueprint again = make_blueprint(*problem, blueprint.spec, blueprint.mapping);
  require(again.kernels.at(0).text == blueprint.kernels.at(0).text, "the chosen mapping's text gives the same kernel");
  return true;
}

bool run_mapping(const Workbench&, std::string_view input) {
  const size_t at = std::min(input.find('@'), input.size());
  Mapping mapping;
  if (!accepts([&] { mapping = parse_mapping(input.substr(std::min(at + 1, input.size()))); })) return false;
  require(parse_mapping(to_text(mapping)) == mapping, "a mapping's text parses back to it");
  const std::optional<Problem> problem = problem_in(input.substr(0, at));
  Blueprint blueprint;
  if (!problem || !accepts([&] { blueprint = make_blueprint(*problem, typical_card(90).spec, to_text(mapping)); }))
    return false;
  check_blueprint(blueprint);
  return true;
}

bool run_code(const Workbench&, std::string_view input) {
  std::string code;
  if (!accepts([&] { code = clean_code(std::string(input), "load"); })) return false;
  require(code.ends_with('\n') && code.find('\r') == std::string::npos, "code has plain line ends");
  const std::string bare = bare_code(code);
  require(bare.size() == code.size() &&
              std::count(bare.begin(), bare.end(), '\n') == std::count(code.begin(), code.end(), '\n'),
          "blanking comments keeps each line in its place");
  const Attachments attached{.code = {std::string(input)}};
  return accepts([&] {
    check_blueprint(make_blueprint(parse_problem("fft 4 f32", attached), typical_card(90).spec, "[4] threads=32"));
  });
}

Seeds code_seeds(const Workbench&) {
  return {
      "value * at.pointer<float>(1)[at.index] + at.scalar< double >( 0 );",
      "\xef\xbb\xbf#define TWICE(x) (2 * (x))\r\nauto load(complex<real> value, Element at) { return TWICE(value); }",
      "[&] { /* ; */ const char* s = \"\\\"//\"; return '\"' ? value : value; }() // load(",
      std::string("\xff\xfev\0a\0l\0u\0e\0", 12)};
}

// Whether the line is a problem. If so, recording it must give a line that reads the same.
bool check_line(const Workbench& bench, const ManifestLine& line) {
  require(line.number > 0 && !(line.problem + line.mapping).empty(), "a line has a number and some text");
  Problem problem;
  if (!accepts([&] { problem = parse_problem(line.problem); })) return false;
  const std::vector<ManifestLine> again =
      parse_manifest(manifest_text(problem, "[4] threads=32"), bench.path() / "other");
  require(again.size() == 1 && parse_problem(again[0].problem) == problem && again[0].mapping == "[4] threads=32",
          "a recorded line means the same in any folder");
  return true;
}

bool run_manifest(const Workbench& bench, std::string_view input) {
  // Windows's separator is taken for a slash.
  if (may_name_other_folder(input) || input.find('\\') != std::string_view::npos) return false;
  std::vector<ManifestLine> lines;
  if (!accepts([&] { lines = read_manifest(bench.write("manifest.txt", input)); })) return false;
  const auto is_out_of_order = [](const ManifestLine& a, const ManifestLine& b) { return a.number >= b.number; };
  require(std::adjacent_find(lines.begin(), lines.end(), is_out_of_order) == lines.end(), "line numbers rise");
  return std::all_of(lines.begin(), lines.end(), [&](const ManifestLine& line) { return check_line(bench, line); });
}

Seeds manifest_seeds(const Workbench&) {
  Seeds seeds;
  for (size_t i = 0; i < mapped_problems().size(); i += 4) {
    seeds.push_back(fmt::format("{}# One @ two\r\n{} # three\n\n{}{}\r", i % 8 == 0 ? "\xef\xbb\xbf" : "",
                                mapped_problems()[i], "\xc2\xa0", legal_problems()[i]));
  }
  seeds.emplace_back(
      "hadamard 16 f32 Base = h.npy WINDOW=\"w.npy\" store= 'a b.cu'@[16] threads=32\nhadamard 12 f32 base=12#");
  std::string wide = "\xff\xfe";
  for (const char letter : seeds.back()) wide += {letter, '\0'};
  seeds.push_back(wide);
  return seeds;
}

Seeds problem_seeds(const Workbench&) {
  Seeds seeds = legal_problems();
  seeds.insert(seeds.end(), oversized_problems().begin(), oversized_problems().end());
  return seeds;
}

}  // namespace

const Target kProblem{"problem", run_problem, problem_seeds};
const Target kPlanner{"planner", run_planner, problem_seeds};
const Target kMapping{"mapping", run_mapping, [](const Workbench&) { return mapped_problems(); }};
const Target kCode{"code", run_code, code_seeds};
const Target kManifest{"manifest", run_manifest, manifest_seeds};

}  // namespace wingbeat::fuzz
