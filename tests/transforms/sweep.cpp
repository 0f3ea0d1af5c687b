// wingbeat-sweep: the checks that are too long for the routine suite. See docs/testing.md.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <mutex>

#include "engine/common/error.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/parallel.hpp"
#include "tests/transforms/ntt_cases.hpp"
#include "tests/transforms/random_case.hpp"
#include "tests/transforms/sparse_check.hpp"

namespace wingbeat::testing {
namespace {

constexpr int kBadRequest = 2;
constexpr int kLongestDensePower = 26;

struct Job {
  Case request;
  bool by_impulses = false;
};

struct Request {
  std::vector<std::string> words;
  std::string device;
  std::pair<size_t, size_t> shard{1, 1};
  int from = 0;
  int to = -1;
  size_t jobs = core_count();
  bool verbose = false;
  bool with_starters = false;

  int first(int usual) const { return std::max(from, usual); }
  int last(int usual) const { return to < 0 ? usual : to; }
};

// The longest host references start first, since they take longest.
std::vector<Job> powers(const Request& request) {
  std::vector<Job> jobs;
  for (int power = request.last(30); power >= request.first(0); --power) {
    const int batch = power < 12 ? (1 << (12 - power)) + 1 : 1;
    for (const char* type : {"f64", "f32"}) {
      jobs.push_back({{fmt::format("fft 2^{} {} batch={}", power, type, batch)}, power > kLongestDensePower});
    }
  }
  return jobs;
}

// Each length is compiled once for each operator, so the forms take turns. Their number is odd and prime, so even,
// odd and smooth lengths all meet every form.
std::vector<Job> every_length(const Request& request, int longest, const std::vector<std::string>& operators) {
  const std::vector<std::string> forms{"f32",
                                       "f64 inverse",
                                       "f32 inverse inplace",
                                       "f64 norm=ortho",
                                       "f32 inplace norm=forward",
                                       "f32 inverse norm=ortho",
                                       "f64 inplace"};
  std::vector<Job> jobs;
  for (int length = request.first(1); length <= request.last(longest); ++length) {
    size_t turn = length + length / forms.size();
    for (const std::string& name : operators) {
      if (name == "dct1" && length == 1) continue;
      jobs.push_back(
          {{fmt::format("{} {} {} batch={}", name, length, forms[turn++ % forms.size()], 3 + 256 / length)}});
    }
  }
  return jobs;
}

Case given(const std::string& problem, const std::string& mapping) {
  return {.problem = CLI::detail::trim_copy(problem), .mapping = CLI::detail::trim_copy(mapping), .worst_case = true};
}

std::vector<Job> listed(const std::string& path) {
  std::ifstream file(path);
  if (!file) engine::reject("cannot read {}", path);
  std::vector<Job> jobs;
  for (std::string line; std::getline(file, line);) {
    CLI::detail::trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    const size_t bar = std::min(line.find('|'), line.size());
    const std::string mapping = bar < line.size() ? line.substr(bar + 1) : "";
    jobs.push_back({given(line.substr(0, bar), mapping)});
  }
  return jobs;
}

std::vector<Job> seeded(const Request& request, int count, Case (*draw)(uint64_t, int64_t)) {
  std::vector<Job> jobs;
  for (int seed = request.first(1); seed <= request.last(count); ++seed) jobs.push_back({draw(seed, 1 << 18)});
  return jobs;
}

std::vector<Job> numbered(const Request& request, const std::vector<Case>& cases) {
  const auto count = static_cast<int>(cases.size());
  std::vector<Job> jobs;
  for (int i = request.first(1); i <= std::min(request.last(count), count); ++i) jobs.push_back({cases[i - 1]});
  return jobs;
}

std::vector<Job> named_sweep(const Request& request, const std::string& name) {
  if (name == "powers") return powers(request);
  if (name == "lengths") return every_length(request, 1024, {"fft", "rfft"});
  if (name == "trig")
    return every_length(request, 64, {"dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4", "dht"});
  if (name == "random") return seeded(request, 500, random_case);
  if (name == "pruned") return seeded(request, 500, random_pruned_case);
  if (name == "jobs") return seeded(request, 200, random_job_case);
  if (name == "reals") return seeded(request, 200, random_real_case);
  if (name == "butterflies") return seeded(request, 200, random_butterfly_case);
  if (name == "convolutions") return seeded(request, 200, random_convolution_case);
  if (name == "clusters") return seeded(request, 200, random_cluster_case);
  if (name == "ntt") return numbered(request, ntt_cases());
  if (name == "ntt-random") return seeded(request, 100, random_ntt_case);
  if (name == "extensions") return seeded(request, 200, random_extension_case);
  engine::reject("'{}' is not a sweep, or has the wrong arguments: see --help", name);
}

std::vector<Job> all_jobs(const Request& request) {
  const std::vector<std::string>& words = request.words;
  if (words[0] == "check" && words.size() == 2) return {{given(words[1], "")}};
  if (words[0] == "check" && words.size() == 3) return {{given(words[1], words[2])}};
  if (words[0] == "list" && words.size() == 2) return listed(words[1]);
  std::vector<Job> jobs;
  for (const std::string& name : words) {
    const std::vector<Job> more = named_sweep(request, name);
    jobs.insert(jobs.end(), more.begin(), more.end());
  }
  return jobs;
}

std::vector<Job> shard_of(const Request& request) {
  const auto [index, count] = request.shard;
  if (index < 1 || index > count) engine::reject("--shard {}/{} does not exist: count shards from 1", index, count);
  const std::vector<Job> all = all_jobs(request);
  std::vector<Job> jobs;
  for (size_t i = index - 1; i < all.size(); i += count) jobs.push_back(all[i]);
  if (jobs.empty()) engine::reject("there is nothing to check");
  return jobs;
}

Outcome run_job(const std::shared_ptr<engine::Device>& device, const Job& job) {
  if (!job.by_impulses) return check(device, job.request);
  try {
    const engine::Plan plan = make_plan(device, job.request.problem);
    // Each of these can fill most of a card.
    static std::mutex memory;
    const std::lock_guard lock(memory);
    return check_by_impulses(plan);
  } catch (const std::exception& error) {
    return {.problem = job.request.problem, .fault = error.what()};
  }
}

bool sweep(const Request& request) {
  std::vector<Job> jobs = shard_of(request);
  for (Job& job : jobs) job.request.with_starter = request.with_starters;
  std::shared_ptr<engine::Device> device;
  if (request.device == "tiny") {
    device = tiny_emulator();
  } else {
    device = request.device.empty() ? test_device() : engine::open_device(request.device);
  }
  const bool verbose = request.verbose || jobs.size() <= 100;
  std::vector<Outcome> outcomes(jobs.size());
  const auto work = [&](size_t i) {
    const Outcome& outcome = outcomes[i] = run_job(device, jobs[i]);
    if (!verbose && outcome.passed()) return;
    fmt::print("{} {}{}\n", outcome.passed() ? "ok  " : "FAIL", outcome.text(),
               jobs[i].request.misaligned ? " (misaligned)" : "");
    std::fflush(stdout);
  };
  parallel_for(jobs.size(), work, request.jobs);

  std::erase_if(outcomes, [](const Outcome& outcome) { return !outcome.passed(); });
  fmt::print("{} of {} passed on {}\n", outcomes.size(), jobs.size(), device->name());
  if (request.with_starters)
    fmt::print("{} of those had a starter kernel\n", std::ranges::count_if(outcomes, &Outcome::had_starter));
  const auto share = [](const Outcome& outcome) { return outcome.error == 0 ? 0 : outcome.error / outcome.bound; };
  const auto safer = [&](const Outcome& a, const Outcome& b) { return share(a) < share(b); };
  if (outcomes.size() > 1) {
    fmt::print("nearest its bound: {}\n", std::max_element(outcomes.begin(), outcomes.end(), safer)->text());
  }
  return outcomes.size() == jobs.size();
}

}  // namespace
}  // namespace wingbeat::testing

int main(int count, char** words) {
  using namespace wingbeat::testing;
  CLI::App app("Checks many transforms against the reference, on all cores.");
  Request request;
  app.add_option(
         "sweep", request.words,
         "Any of powers, lengths, trig, random, pruned, jobs, reals, butterflies, convolutions, clusters, ntt and "
         "ntt-random, extensions; or check PROBLEM [MAPPING]; or list FILE")
      ->required();
  app.add_option("--device", request.device, "cuda, cuda:N, emulator or tiny (default: a GPU, else the emulator)");
  app.add_option("--shard", request.shard, "Run part i of n, written i/n")->delimiter('/');
  app.add_option("--from", request.from, "The first power, length, seed or case");
  app.add_option("--to", request.to, "The last one")->check(CLI::NonNegativeNumber);
  app.add_option("--jobs", request.jobs, "Cases at a time")->check(CLI::Range(1, 1024))->capture_default_str();
  app.add_flag("--starters", request.with_starters, "Hold the starter kernels to the same bits");
  app.add_flag("-v,--verbose", request.verbose, "Print passing cases even when there are over 100");
  try {
    app.parse(count, words);
    return sweep(request) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : kBadRequest;
  } catch (const std::exception& error) {
    fmt::print(stderr, "wingbeat-sweep: {}\n", error.what());
    return kBadRequest;
  }
}
