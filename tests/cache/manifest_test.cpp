#include "engine/runtime/deploy/manifest.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <locale>
#include <random>
#include <set>
#include <thread>

#include "cache/directory.hpp"
#include "engine/npy/npy.hpp"
#include "engine/runtime/deploy/warm.hpp"
#include "tests/problem/random_problem.hpp"
#include "tests/support/children.hpp"
#include "tests/support/operators.hpp"
#include "tests/support/sandbox.hpp"

namespace wingbeat::testing {
namespace {

namespace fs = std::filesystem;
using namespace engine;

struct Manifests : CacheSandbox {
  std::string summary_of(const std::string& bytes) const {
    std::string summary;
    for (const ManifestLine& line : read_manifest(scratch.write("lists/manifest.txt", bytes))) {
      summary += fmt::format("{}: {} @ {}\n", line.number, to_text(parse_problem(line.problem)), line.mapping);
    }
    return summary;
  }

  std::string write_base(const std::string& name) const {
    const std::array<double, 4> signs{1, 1, 1, -1};
    std::string path = scratch.write(name, "");
    npy::write_npy(path, npy::stored_dtype("f64", false), {2, 2}, std::as_bytes(std::span(signs)));
    return path;
  }

  fs::path recorded = scratch.path() / "recorded.txt";
  ScopedVariable record_variable{"WINGBEAT_RECORD", recorded.c_str()};
};

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : u"\ufeff" + std::u16string(text)) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

struct GermanNumbers : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

TEST_SUITE_BEGIN("cache");

TEST_CASE_FIXTURE(Manifests, "a manifest reads the same however it was saved or typed") {
  const std::string expected = "2: fft 8 f32 batch=2 @ \n4: dct2 4 f64 @ [4] threads=32\n";
  const std::u16string_view wide =
      u"# Gr\u00f6\u00dfe \U0001F426\r\nfft 8 f32 batch=2\r\n\r\ndct2 4 f64 @ [4] threads=32\r\n";
  for (const std::string& bytes : {
           std::string("# Sizes\nfft 8 f32 batch=2\n\ndct2 4 f64 @ [4] threads=32\n"),
           std::string("\xef\xbb\xbf# Sizes\r\nfft 8 f32 batch=2\r\n\r\ndct2 4 f64 @ [4] threads=32"),
           std::string("# Gr\xf6\xdf\rfft 8 f32 batch=2\r\rdct2 4 f64 @ [4] threads=32\r"),
           std::string("  # it's\n\tFFT\xc2\xa0 8  F32 Batch = 2# \"a\" @ b\n \t\n\xef\xbb\xbf"
                       "dct2 4 f64@[4] threads=32  # mine\n\n"),
           utf16(wide, false),
           utf16(wide, true),
       }) {
    CHECK(summary_of(bytes) == expected);
  }
  check_fails(Fault::bad_request, "breaks off", [&] { summary_of(utf16(wide, false) + "x"); });
  check_fails(Fault::bad_request, "save it as UTF-8", [&] { summary_of(utf16(wide, false).substr(2)); });
  check_fails(Fault::bad_request, "directory", [&] { read_manifest(scratch.path()); });
}

TEST_CASE_FIXTURE(Manifests, "file names in a manifest are relative to it, and may hold any letter") {
  const auto base_of = [&](const std::string& written) {
    const auto lines = read_manifest(scratch.write("lists/manifest.txt", "hadamard 8 f32 " + written));
    CHECK(lines.at(0).mapping.empty());
    return Base(butterflies_of(parse_problem(lines.at(0).problem)).base);
  };
  const std::string odd = write_base("lists/It's #1 @ \"H\".npy");
  const std::string nested = write_base("lists/bases/a#b@c.npy");
  CHECK(fs::equivalent(base_of(R"(base="It's #1 @ ""H"".npy" # "comment")").path, odd));
  CHECK(fs::equivalent(base_of(R"(BASE = 'It''s #1 @ "H".npy' transposed)").path, odd));
  CHECK(fs::equivalent(base_of("base=bases/a#b@c.npy #").path, nested));
  CHECK(fs::equivalent(base_of(R"(base=..\lists\bases\a#b@c.npy)").path, nested));
  CHECK(base_of("base=\"" + nested + "\"").path == nested);
  const std::string spaced = write_base("lists/x\xc2\xa0y.npy");
  CHECK(fs::equivalent(base_of("\xc2\xa0 base=\"x\xc2\xa0y.npy\"\xc2\xa0").path, spaced));
  CHECK(base_of("base=4# built in").order == 4);
  check_fails(Fault::bad_request, "no closing quote", [&] { base_of("base=\"open"); });
}

TEST_CASE_FIXTURE(Manifests, "recorded problems read back as themselves, once each") {
  std::mt19937_64 random(4);
  ProblemDraws draws(4);
  std::vector<Problem> problems;
  while (problems.size() < 60) {
    const Problem problem = draws.legal_problem();
    if (std::find(problems.begin(), problems.end(), problem) == problems.end()) problems.push_back(problem);
    record_plan(problem, "");
    record_plan(problems[random() % problems.size()], "");
  }
  const std::vector<ManifestLine> lines = read_manifest(recorded);
  REQUIRE(lines.size() == problems.size());
  for (size_t line = 0; line < lines.size(); ++line) CHECK(parse_problem(lines[line].problem) == problems[line]);
}

TEST_CASE_FIXTURE(Manifests, "a recording keeps what was typed, and finds its files from anywhere") {
  const std::string base = write_base("bases/h #2.npy");
  scratch.write(recorded, "fft 8 f32  # typed\r\nfft 4 f32");
  record_plan(parse_problem("fft 8 f32"), "");
  record_plan(parse_problem("fft 8 f32"), "[8]");
  CHECK(scratch.read(recorded) == "fft 8 f32  # typed\r\nfft 4 f32\nfft 8 f32 @ [8]\n");
  const Problem relative = parse_problem("hadamard 8 f32 base='" + fs::relative(base).string() + "'");
  for (int time = 0; time < 2; ++time) record_plan(relative, "");
  const std::vector<ManifestLine> lines = parse_manifest(scratch.read(recorded), "/elsewhere");
  REQUIRE(lines.size() == 4);
  CHECK(fs::equivalent(butterflies_of(parse_problem(lines[3].problem)).base.path, base));

  const std::string wide = utf16(u"fft 4 f32\n", false);
  scratch.write(recorded, wide);
  record_plan(relative, "");
  CHECK(scratch.read(recorded) == wide);
  expect_mention(warnings, "UTF-16");
  record_variable.set("/dev/full");
  record_plan(relative, "");
  expect_mention(warnings, "No space");
}

TEST_CASE_FIXTURE(Manifests, "processes and threads record into one file without repeats") {
  constexpr size_t kProblems = 50;
  const auto record_all = [] {
    for (size_t length = 1; length <= kProblems; ++length)
      record_plan(parse_problem(fmt::format("fft {} f32", length)), "");
  };
  expect_children_succeed(4, [&](size_t /*child*/) {
    std::thread other(record_all);
    record_all();
    other.join();
  });
  std::multiset<std::string> seen;
  for (const ManifestLine& line : read_manifest(recorded)) seen.insert(line.problem);
  CHECK(seen.size() == kProblems);
  CHECK(std::set(seen.begin(), seen.end()).size() == kProblems);
}

// Keys are hashes of the source, so a hit shows that both are the same.
TEST_CASE_FIXTURE(Manifests, "a cache warmed in one locale is hit in another") {
  const auto warm_and_record = [] {
    const Problem problem = parse_problem("FFT 1024 f32 INVERSE scale=1234.5 batch=4096 idist=100000");
    warm_problem(problem, "", {architecture_targets("sm_90")});
    record_plan(problem, "");
  };
  warm_and_record();
  const size_t entries = files().size();
  const std::string definition =
      scratch.write("comma.txt", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
  // It warns of the categories that are left out, so its status says nothing.
  [[maybe_unused]] const int status = std::system(
      fmt::format("localedef -c -i '{}' '{}/comma' >/dev/null 2>&1", definition, scratch.path().string()).c_str());
  const ScopedVariable locales("LOCPATH", scratch.path().c_str());
  const std::locale previous = std::locale::global(std::locale(std::locale::classic(), new GermanNumbers));
  WARN_MESSAGE(std::setlocale(LC_NUMERIC, "comma"), "without localedef, only the C++ locale changes");
  CHECK_NOTHROW(warm_and_record());
  std::locale::global(previous);
  CHECK(compiles == 1);
  CHECK(files().size() == entries);
  CHECK(read_manifest(recorded).size() == 1);
}

TEST_SUITE_END();

}  // namespace
}  // namespace wingbeat::testing
