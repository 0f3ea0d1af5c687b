// wingbeat-scaling: times on one GPU the kernels that a rank of a large job would run, and projects the job from them.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <future>
#include <iterator>
#include <map>
#include <numeric>
#include <sstream>

#include "bench/csv.hpp"
#include "bench/distributed/model.hpp"
#include "bench/wall_clock.hpp"
#include "engine/common/error.hpp"
#include "tools/cli/exit_status.hpp"

namespace wingbeat::bench {
namespace {

using engine::distributed::PlanHandle;
using engine::distributed::Share;

struct Job {
  std::string problem;
  int gpus = 1;
  int bits = 0;
  std::vector<double> stage_seconds;
};

std::vector<PlanHandle> plans_for(const Share& share, const std::string& device) {
  const Problem whole(share.transform.text);
  std::vector<PlanHandle> plans;
  for (size_t s = 0; s < share.stages(); ++s) {
    const auto staged = share.stages() > 1 ? create_problem(share.problem_of(s)) : nullptr;
    plans.emplace_back(detail::result_of<wingbeat_plan*>(wingbeat_plan_create, staged ? staged.get() : whole.handle(),
                                                         Options().device(device).handle()),
                       wingbeat_plan_destroy);
  }
  return plans;
}

void print_stage_times(const Job& job, const Share& share, std::vector<PlanHandle> plans, const std::string& device) {
  const auto accelerator = engine::distributed::open_accelerator(device, 0);
  const std::shared_ptr<void> inside = accelerator->enter();
  const engine::distributed::LocalWork work(*accelerator, share, std::move(plans));
  const auto input = accelerator->allocate(share.input.bytes);
  const auto output = accelerator->allocate(share.output.bytes);
  std::vector<std::string> times;
  for (size_t s = 0; s < share.stages(); ++s) {
    const auto stage = [&] {
      for (int c = 0; c < share.decomposition.stages[s].chunks; ++c) work.run(s, c, input.get(), output.get(), nullptr);
      accelerator->synchronise(nullptr);
    };
    times.push_back(fmt::format("{:.4g}", median_of_runs(11, [&] { return seconds_for(stage); })));
  }
  fmt::print("{},{},{},{}\n", job.problem, job.gpus, job.bits, fmt::join(times, " "));
  std::fflush(stdout);
}

// Weak scaling: each GPU has a cube of `side`.
void measure_kernels(int side, int most_gpus, const std::vector<int>& widths, const std::string& device) {
  std::vector<Job> jobs;
  for (int across = 1; across * across * across <= most_gpus; across *= 2) {
    const std::string problem = fmt::format("fft {0}x{0}x{0} f64", int64_t{side} * across);
    for (const int bits : across == 1 ? std::vector{0} : widths)
      jobs.push_back({problem, across * across * across, bits});
  }
  std::vector<std::future<std::pair<Share, std::vector<PlanHandle>>>> planning;
  planning.reserve(jobs.size());
  for (const Job& job : jobs) {
    planning.push_back(std::async(std::launch::async, [&] {
      const Share share = first_share(job.problem, job.gpus, job.bits);
      return std::pair(share, plans_for(share, device));
    }));
  }
  for (const auto& planned : planning) planned.wait();
  fmt::print("problem,gpus,bits,stage_seconds\n");
  for (size_t j = 0; j < jobs.size(); ++j) {
    auto [share, plans] = planning[j].get();
    print_stage_times(jobs[j], share, std::move(plans), device);
  }
}

Job job_of(const CsvRow& row) {
  Job job{row.at("problem")};
  std::istringstream numbers(row.at("gpus") + " " + row.at("bits") + " " + row.at("stage_seconds"));
  numbers >> job.gpus >> job.bits;
  job.stage_seconds.assign(std::istream_iterator<double>(numbers), {});
  const bool has_times = numbers.eof() && std::all_of(job.stage_seconds.begin(), job.stage_seconds.end(),
                                                      [](double time) { return time > 0; });
  if (!has_times || job.gpus < 1 || job.stage_seconds.size() != first_share(job.problem, job.gpus, job.bits).stages()) {
    engine::reject("the row of '{}' needs gpus, bits and a time for each stage: write the file with 'measure'",
                   job.problem);
  }
  return job;
}

// Efficiency is the rate of N log N for each GPU, over that of the first row, and over that of the first row with the
// same bits that spans nodes.
void project(const std::string& path, const Cluster& cluster) {
  const std::vector<CsvRow> rows = read_csv(read_text(path));
  fmt::print(
      "A PROJECTION, not a measurement: {} GPUs a node, each with {:g} GB/s inside it, {:g} GB/s beyond, and {:g} us a "
      "message.\n\n| GPUs | Problem | Bits | Exchanges | Kernels, ms | Projected, ms | Efficiency | Across nodes |\n"
      "|---|---|---|---|---|---|---|---|\n",
      cluster.gpus_per_node, cluster.inside / 1e9, cluster.between / 1e9, cluster.message_seconds * 1e6);
  double first_rate = 0;
  std::map<int, double> across_rates;  // By bits.
  for (const CsvRow& row : rows) {
    const Job job = job_of(row);
    const Share share = first_share(job.problem, job.gpus, job.bits);
    const double seconds = projected_seconds(share, job.stage_seconds, cluster);
    const auto points = static_cast<double>(share.transform.whole({}).volume());
    const double rate = points * std::log2(points) / job.gpus / seconds;
    if (first_rate == 0) first_rate = rate;
    double& across_rate = across_rates[job.bits];
    if (across_rate == 0 && job.gpus > cluster.gpus_per_node) across_rate = rate;
    fmt::print("| {} | `{}` | {} | {} | {:.1f} | {:.1f} | {:.1f}% | {} |\n", job.gpus, job.problem,
               job.bits > 0 ? job.bits : 8 * share.transform.real_bytes, share.decomposition.exchanges(),
               1e3 * std::accumulate(job.stage_seconds.begin(), job.stage_seconds.end(), 0.0), 1e3 * seconds,
               100 * rate / first_rate, across_rate > 0 ? fmt::format("{:.0f}%", 100 * rate / across_rate) : "");
  }
}

}  // namespace
}  // namespace wingbeat::bench

int main(int argc, char** argv) {
  int side = 512;
  int gpus = 4096;
  std::vector<int> widths{0, 32};
  std::string device = "cuda";
  std::string path;
  wingbeat::bench::Cluster cluster;
  CLI::App app("Projects the weak scaling of a distributed FFT from kernel times and link speeds.");
  app.require_subcommand(1)->option_defaults()->always_capture_default();
  CLI::App* const measure = app.add_subcommand("measure", "Time one rank's kernels, and print them as CSV");
  measure->add_option("--side", side, "Of each GPU's cube")->check(CLI::PositiveNumber);
  measure->add_option("--gpus", gpus, "The most")->check(CLI::Range(1, 1 << 18));
  measure->add_option("--bits", widths, "Compressions, 0 for none")->delimiter(',');
  measure->add_option("--device", device);
  CLI::App* const project = app.add_subcommand("project", "Project from such a file");
  project->add_option("file", path)->required()->check(CLI::ExistingFile);
  project->add_option("--gpus-per-node", cluster.gpus_per_node)->check(CLI::PositiveNumber);
  project->add_option("--inside", cluster.inside, "Bytes a second for a GPU within its node")
      ->check(CLI::PositiveNumber);
  project->add_option("--between", cluster.between, "And to other nodes")->check(CLI::PositiveNumber);
  project->add_option("--message", cluster.message_seconds, "Seconds for each message")->check(CLI::NonNegativeNumber);
  return wingbeat::cli::exit_status(app, argc, argv, [&] {
    *measure ? wingbeat::bench::measure_kernels(side, gpus, widths, device) : wingbeat::bench::project(path, cluster);
  });
}
