// Uses all of the public API from many threads at once, for ThreadSanitizer to watch. thread-sanitizer runs it.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iostream>
#include <latch>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "cuntt/butterfly.hpp"
#include "cuntt/ntt.hpp"
#include "wingbeat/deployment.hpp"

namespace {

using wingbeat::Options;
using wingbeat::Plan;
using wingbeat::Problem;

struct Setting {
  std::string device;
  std::string folder;
  bool computes = true;  // The fake driver does not.

  Options options() const {
    Options made;
    made.device(device);
    return made;
  }
};

void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what);
}

// Each of these transforms spreads an impulse evenly, but for signs, and so does a convolution with a filter of ones.
template <class Number>
void check_impulse(const Setting& setting, const Plan& plan) {
  std::vector<Number> input(plan.input_bytes() / sizeof(Number));
  std::vector<Number> output(plan.output_bytes() / sizeof(Number));
  input[0] = 1;
  const std::vector<Number> filter(plan.filter_bytes() / sizeof(Number), 1);
  filter.empty() ? plan.execute_host(input, output) : plan.execute_host(input, filter, output);
  const size_t step = plan.problem().output().is_complex ? 2 : 1;
  for (size_t i = 0; setting.computes && i < output.size(); i += step)
    require(std::abs(std::abs(static_cast<double>(output[i])) - 1) < 1e-5,
            "a wrong result of " + plan.problem().text());
}

// Its compile goes on in the background while other threads run, finish and drop theirs.
void start_plans_at_once(const Setting& setting) {
  static std::atomic<int> turn = 0;
  const int own = turn++;
  const Plan plan(Problem("fft " + std::to_string(3 + own % 8) + " f32"), setting.options().start("now"));
  for (int use = 0; use < 3; ++use) check_impulse<float>(setting, plan);
  if (own % 4 != 0) return;
  wingbeat::finish_compiling();
  require(plan.is_compiled(), "a plan without its exact kernels");
  check_impulse<float>(setting, plan);
}

void make_plans(const Setting& setting) {
  start_plans_at_once(setting);
  check_impulse<float>(setting, Plan(Problem("fft 64 f32"), setting.options().mapping("[8|8] columns=4 threads=32")));
  check_impulse<float>(setting, Plan(Problem("hadamard 24 f32"), setting.options()));
  check_impulse<float>(setting, Plan(Problem("convolve 16 f32 via=rfft"), setting.options()));
  check_impulse<uint32_t>(setting, Plan(Problem("ntt 16 u32 modulus=97 root=smallest"), setting.options()));
}

void share_plan(const Setting& setting, const Plan& plan) {
  require(!plan.candidates().empty(), "no candidates");
  check_impulse<float>(setting, Plan::imported(plan.problem(), plan.exported(), setting.options()));
  check_impulse<float>(setting, plan);
  require(!Plan::preview(plan.problem().with("batch=8"), setting.options()).source().empty(), "no source");
}

// The counts are not atomic, since progress is promised one call at a time.
void tune(const Setting& setting, const std::string& file) {
  int calls = 0;
  Options options = setting.options();
  options.time_budget(1).jobs(2).progress([&](const std::string&, int64_t, int64_t) { ++calls; });
  require(!wingbeat::tune(Problem("hadamard 64 f32"), options).empty() && calls > 0, "nothing was tuned");
  const Plan plan(Problem("fft 8 f32"), setting.options().policy("measure").time_budget(1));
  check_impulse<float>(setting, plan);
  wingbeat::measured_seconds(plan);
  require(wingbeat::export_tunings(file) > 0 && !wingbeat::list_tunings().empty(), "no tuning was stored");
  wingbeat::import_tunings(file);
}

void warm(const Setting& setting) {
  int calls = 0;
  Options options;
  options.architecture("sm_80").jobs(2).progress([&](const std::string&, int64_t, int64_t) { ++calls; });
  wingbeat::warm_manifest(setting.folder + "/manifest.txt", options);
  require(calls > 0, "nothing was warmed");
  wingbeat::warm(Problem("hadamard 24 f32"), setting.options());
}

void look_after_cache() {
  for (const wingbeat::VerifiedEntry& entry : wingbeat::verify_cache())
    require(entry.state != "damaged", entry.entry.name + " is damaged");
  wingbeat::list_cache();
  wingbeat::prune_cache();
  wingbeat::counters();
  wingbeat::diagnose();
}

// Relaxed, so that logging puts no order between threads, which could hide a race.
void change_log_and_fail(const std::string& word) {
  static std::atomic<int64_t> messages;
  wingbeat::set_log_callback(nullptr);
  wingbeat::set_log_callback(
      [](void*, wingbeat_log_level, const char*) { messages.fetch_add(1, std::memory_order_relaxed); });
  wingbeat_problem* problem = nullptr;
  require(wingbeat_problem_create(("fft 8 f32 " + word).c_str(), &problem) == WINGBEAT_BAD_REQUEST, "no refusal");
  std::this_thread::yield();
  require(std::string(wingbeat_last_error()).find(word) != std::string::npos, "another thread's message");
}

void use_cuntt(const Setting& setting) {
  std::vector<uint64_t> words(16);
  std::vector<uint64_t> spectrum;
  words[0] = 1;
  cuntt::Plan({.log_n = 4, .auto_select = true}).execute(words, spectrum);
  require(!setting.computes || spectrum == std::vector<uint64_t>(16, 1), "a wrong result of cuntt::Plan");

  cuntt::ButterflyConfig config;
  config.op = cuntt::ButterflyOperator::Fwht;
  config.log_n = 4;
  config.auto_select = true;
  std::vector<float> values(words.begin(), words.end());
  cuntt::ButterflyPlan(config).execute(std::vector(values), values);
  require(!setting.computes || values == std::vector<float>(16, 1), "a wrong result of cuntt::ButterflyPlan");
}

struct Activity {
  int threads;
  int repeats;
  std::function<void(const std::string& thread_name)> work;
};

// All start at once. Returns the number of threads that failed.
int run_together(const std::vector<Activity>& activities) {
  std::atomic<int> failures = 0;
  std::latch start(1);
  std::vector<std::thread> threads;
  const auto run = [&](const Activity& activity, const std::string& name) {
    start.wait();
    try {
      for (int i = 0; i < activity.repeats; ++i) activity.work(name);
    } catch (const std::exception& error) {
      std::cerr << name + ": " + error.what() + "\n";
      ++failures;
    }
  };
  for (const Activity& activity : activities) {
    for (int i = 0; i < activity.threads; ++i)
      threads.emplace_back(run, std::cref(activity), "thread" + std::to_string(threads.size()));
  }
  start.count_down();
  for (std::thread& thread : threads) thread.join();
  return failures;
}

int run_all(const Setting& setting) {
  std::ofstream(setting.folder + "/manifest.txt") << "fft 16 f32\nhadamard 16 f32\n";
  // The library's very first calls are among these, and so is every first use of a table or a static.
  int failures = run_together({{16, 2, [&](auto&) { make_plans(setting); }},
                               {2, 1, [&](auto& name) { tune(setting, setting.folder + "/" + name + ".json"); }},
                               {2, 2, [&](auto&) { warm(setting); }},
                               {2, 2, [&](auto&) { use_cuntt(setting); }},
                               {2, 20, [](auto&) { look_after_cache(); }},
                               {2, 500, change_log_and_fail}});
  const Plan shared(Problem("fft 64 f32"), setting.options().mapping("[8+8] columns=4 threads=32"));
  failures += run_together({{4, 5, [&](auto&) { share_plan(setting, shared); }},
                            {4, 5, [&](auto&) { make_plans(setting); }},
                            {1, 1, [](auto&) { wingbeat::prune_cache("64K"); }},
                            {2, 500, change_log_and_fail}});
  const wingbeat::Counters counters = wingbeat::counters();
  std::cout << setting.device << ": " << counters.hits << " hits, " << counters.misses << " misses, "
            << counters.compiles << " compiles, " << failures << " threads failed\n";
  return failures;
}

}  // namespace

int main(int count, char** arguments) try {
  require(count == 3, "usage: wingbeat-threads emulator|cuda|fake EMPTY_FOLDER");
  const bool is_fake = std::string(arguments[1]) == "fake";
  const Setting setting{is_fake ? "cuda" : arguments[1], arguments[2], !is_fake};
  setenv("WINGBEAT_DEVICE", setting.device.c_str(), 1);
  setenv("WINGBEAT_CACHE", "readwrite", 1);
  setenv("WINGBEAT_CACHE_DIR", (setting.folder + "/cache").c_str(), 1);
  setenv("WINGBEAT_RECORD", (setting.folder + "/recorded.txt").c_str(), 1);
  return run_all(setting) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
