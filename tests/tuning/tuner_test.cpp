#include "engine/runtime/tuning/tuner.hpp"

#include <cmath>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "engine/device/compile_queue.hpp"
#include "engine/device/kernel_cache.hpp"
#include "engine/runtime/choice.hpp"
#include "engine/runtime/tuning/rig.hpp"
#include "tests/support/blueprints.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/operators.hpp"
#include "tests/support/sandbox.hpp"

namespace wingbeat::testing {
namespace {

using namespace engine;
using Status = Trial::Status;

constexpr double kAmpleSeconds = 1000;

// The emulator, with a clock and faults that follow a script.
class StagedDevice final : public Device {
 public:
  struct Part {
    double seconds = 1e-3;
    std::function<void(std::span<const Region>)> spoil{};  // Given the input, then the output.
    bool compiles_for_ever = false;
  };

  void cast(const Problem& problem, const std::string& mapping, const Part& part) {
    parts_[make_blueprint(problem, spec(), mapping).kernels[0].text] = part;
  }

  std::string name() const override { return real_->name(); }
  const DeviceSpec& spec() const override { return real_->spec(); }
  Recipe recipe(const KernelSource& source) const override { return real_->recipe(source); }
  DeviceMemory allocate(size_t bytes) override { return real_->allocate(bytes); }
  void upload(std::byte* to, std::span<const std::byte> from) override { real_->upload(to, from); }
  void download(std::span<std::byte> to, const std::byte* from) override { real_->download(to, from); }
  void synchronise(void* /*stream*/) override {}
  size_t free_bytes() override { return real_->free_bytes(); }
  std::unique_ptr<TimedStream> open_timed_stream() override { return std::make_unique<Clock>(*this); }

  std::unique_ptr<Kernel> load(const KernelSource& source, int threads, int shared_bytes) override {
    const auto is_endless = [&] {
      const std::lock_guard lock(mutex_);
      return parts_[source.text].compiles_for_ever;
    };
    while (is_endless())
      current_ticket().queue->run(SIZE_MAX, [] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
    std::unique_ptr<Kernel> kernel = real_->load(source, threads, shared_bytes);
    const std::lock_guard lock(mutex_);
    loaded_[kernel.get()] = parts_[source.text];
    return kernel;
  }

  void submit(const Submission& submission) override {
    const std::lock_guard lock(mutex_);
    const Part& part = loaded_.at(submission.launches[0].kernel);
    if (timed_ != nullptr) {
      *timed_ += part.seconds;
      return;
    }
    real_->submit(submission);
    if (part.spoil) part.spoil(submission.regions);
  }

 private:
  struct Clock final : TimedStream {
    explicit Clock(StagedDevice& staged) : device(staged) {}
    void* handle() const override { return nullptr; }
    Work record(const Work& work) override { return work; }
    std::vector<double> time(std::span<const Work> pieces) override {
      std::vector<double> seconds(pieces.size());
      for (size_t i = 0; i < pieces.size(); ++i) {
        device.timed_ = &seconds[i];
        pieces[i]();
      }
      device.timed_ = nullptr;
      return seconds;
    }

    StagedDevice& device;
  };

  std::shared_ptr<Device> real_ = open_device("emulator");
  std::mutex mutex_;
  std::map<std::string, Part> parts_;
  std::map<const Kernel*, Part> loaded_;
  double* timed_ = nullptr;
};

auto setting(size_t region, float value) {
  return [=](std::span<const Region> regions) {
    reinterpret_cast<float*>(const_cast<std::byte*>(regions[region].first))[101] = value;
  };
}

struct Stage {
  Stage() {
    set_log_callback([this](LogLevel level, const std::string& text) {
      if (level == LogLevel::error) errors += text;
    });
  }
  ~Stage() { set_log_callback({}); }

  TuneReport run(size_t candidates = 4) const {
    return tune(device, problem, {.seconds = kAmpleSeconds, .most_candidates = candidates, .incumbents = {rival}});
  }

  std::shared_ptr<StagedDevice> device = std::make_shared<StagedDevice>();
  Problem problem = parse_problem("fft 64 f32 batch=5");
  std::string usual = make_blueprint(problem, device->spec()).mapping;
  std::string rival = "[2*2*2*8] threads=32";
  std::string errors;
};

void expect_right(const Plan& plan) {
  const Values input = seeded_input(plan.blueprint().problem, 1);
  expect_passed(judge(plan, input, run(plan, input)));
}

}  // namespace

TEST_SUITE("tuning") {
  TEST_CASE_FIXTURE(Stage, "the default stays unless it is clearly beaten") {
    device->cast(problem, rival, {0.995e-3});
    CHECK(run().result.value().mapping == usual);

    device->cast(problem, rival, {0.9e-3});
    const TuneReport report = run();
    REQUIRE(report.trials.size() == 4);
    CHECK(report.trials[0].mapping == usual);
    CHECK(report.result.value().mapping == rival);
    CHECK(report.result->seconds / report.result->default_seconds == doctest::Approx(0.9));
    CHECK(errors.empty());
  }

  TEST_CASE_FIXTURE(Stage, "a quick candidate that is wrong in one value is reported, and cannot win") {
    for (const auto& spoil : {setting(1, 0.25F), setting(1, NAN), setting(0, 0.25F)}) {
      errors.clear();
      device->cast(problem, rival, {1e-4, spoil});
      const TuneReport report = run();
      CHECK(report.result.value().mapping == usual);
      for (const Trial& trial : report.trials) CHECK((trial.status == Status::wrong) == (trial.mapping == rival));
      expect_mention(errors, "WRONG RESULT from the mapping '" + rival);
    }
  }

  TEST_CASE_FIXTURE(Stage, "the default is not trusted either") {
    device->cast(problem, usual, {1e-4, setting(1, 0.25F)});
    const TuneReport report = run();
    CHECK(report.trials[0].status == Status::wrong);
    CHECK(report.result.value().mapping != usual);
    expect_mention(errors, usual);
    CHECK_MESSAGE(!run(2).result, "one against one decides nothing");
  }

  TEST_CASE_FIXTURE(Stage, "however short the time, the default is checked against another formula") {
    device->cast(problem, usual, {1e-4, setting(1, 0.25F)});
    const TuneReport report = tune(device, problem, {.seconds = 1e-9});
    CHECK(!report.result);
    expect_mention(errors, usual);
  }

  TEST_CASE_FIXTURE(Stage, "where no other formula runs, nothing is accepted") {
    const auto crash = [](std::span<const Region>) { fail(Fault::internal, "it cannot run"); };
    for (const std::string& mapping : candidate_mappings(problem, device->spec()))
      device->cast(problem, mapping, {.spoil = crash});
    device->cast(problem, usual, {});
    const TuneReport report = tune(device, problem, {.seconds = 1e-9});
    CHECK(report.trials.size() == 4);
    CHECK(!report.result);
  }

  TEST_CASE_FIXTURE(Stage, "a spent budget starts only that check, and a bad request is refused") {
    CHECK(tune(device, problem, {.seconds = 1e-9}).result.value().candidates == 2);
    check_fails(Fault::bad_request, "more than 0", [&] { tune(device, problem, {.seconds = NAN}); });
    check_fails(Fault::bad_request, "batch of 0", [&] { tune(device, parse_problem("fft 8 f32 batch=0"), {}); });
    check_fails(Fault::bad_request, "choose one", [&] { choose_plan(device, problem, {rival, 1}); });
  }

  TEST_CASE_FIXTURE(Stage, "a compile that outlasts the budget is called off, and is no trial") {
    for (const std::string& mapping : candidate_mappings(problem, device->spec())) {
      device->cast(problem, mapping, {.compiles_for_ever = true});
    }
    device->cast(problem, usual, {});
    device->cast(problem, rival, {});
    const TuneReport report =
        tune(device, problem, {.seconds = 0.3, .jobs = 3, .most_candidates = 3, .incumbents = {rival}});
    CHECK(report.trials.size() == 2);
    CHECK(report.result.value().mapping == usual);
  }

  TEST_CASE_FIXTURE(Stage, "a short tuning with another mapping keeps what a long one found") {
    const CacheSandbox sandbox;
    const std::string slow = "[8*2*2*2] threads=32";
    device->cast(problem, rival, {0.5e-3});
    device->cast(problem, slow, {2e-3});
    tune_and_keep(device, problem, {.seconds = kAmpleSeconds, .most_candidates = 2, .incumbents = {rival}});
    CHECK(tune_and_keep(device, problem, {.seconds = 1e-9, .incumbents = {slow}}).trials.at(1).is_finalist);
    const Tuning kept = stored_tunings(open_store())->at(0);
    CHECK(kept.mapping == rival);
    CHECK(kept.budget_seconds == kAmpleSeconds);
  }

  TEST_CASE("neighbours vary each launch, and say which need no compile") {
    const Problem form = planning_form(parse_problem("fft 2^20 f32 batch=8"));
    const DeviceSpec spec = typical_card(90).spec;
    const Mapping start = parse_mapping("[8*8+8*8|16*16] columns=16 threads=128 blocks=2 prefetch=0,30");
    const auto source_for = [&](const Mapping& mapping) {
      return source_of(make_blueprint(form, form, spec, {mapping}));
    };
    Novelty novelty(form, spec);
    CHECK(novelty.admits(start));
    std::string admitted;
    for (const Neighbour& neighbour : neighbours_of(start)) {
      if (!novelty.admits(neighbour.mapping)) continue;
      admitted += to_text(neighbour.mapping) + "\n";
      CHECK(neighbour.needs_compiling == (source_for(neighbour.mapping) != source_for(start)));
    }
    for (const char* const part :
         {"blocks=3,2", "blocks=2,1", "prefetch=0,60", "lag=200,100", "twiddles=", "ring=1,0"}) {
      expect_mention(admitted, part);
    }
    Mapping idle = start;
    idle.launches[1].lag = 50;  // That launch joins nothing.
    CHECK(!novelty.admits(idle));
    idle.launches[1].threads = 2048;
    CHECK(!novelty.admits(idle));
  }

  TEST_CASE("the batch that is timed is cut down to its class and to free memory") {
    const auto rows = [](const char* text, size_t free) {
      return form_to_time(parse_problem(text), free).batch[0].length;
    };
    CHECK(rows("fft 1024 f32 batch=1000", SIZE_MAX) == 1000);
    CHECK(rows("fft 1024 f32 batch=2^30", SIZE_MAX) == 1 << 16);
    CHECK(rows("fft 1024 f32 batch=2^30", 1 << 20) == 16);
    CHECK(rows("fft 1024 f32 batch=9 idist=2^30", 1 << 30) == 1);
  }

  TEST_CASE("scratch residues are reduced") {
    for (const char* const text :
         {"ntt 4 u32 batch=2 modulus=2013265921,13", "ntt 4 u64 modulus=257", "ntt 4 u256 field=bn254"}) {
      const Problem problem = parse_problem(text);
      const Pattern pattern = input_pattern(problem);
      Natural largest(pattern.random);
      if (problem.type != Scalar::u256) largest = pattern.random[3] >> (problem.type == Scalar::u32 ? 32 : 0);
      CHECK(largest < ntt_of(problem).moduli.back());
      CHECK(largest.bits() == ntt_of(problem).moduli.back().bits() - 1);
    }
  }

  TEST_CASE("right candidates agree, whatever the type and layout") {
    std::vector<const char*> problems{"rfft 6x10 bf16 batch=3 inverse inplace",
                                      "ntt 16 u32 batch=4 modulus=97,193 ostride=-2 odist=40"};
    if (on_gpu()) {
      problems.insert(problems.end(), {"fft 2^22 f16", "fft 4099 f64 batch=2^30", "subset-zeta 2^20 f32 batch=7",
                                       "ntt 2^12 u256 field=bn254", "fft 256 f16 batch=999 compute=f16"});
    }
    for (const std::string text : problems) {
      const TuneReport report =
          tune(test_device(), parse_problem(text), {.seconds = kAmpleSeconds, .most_candidates = 2});
      CHECK(report.result.value().candidates == 2);
      for (const Trial& trial : report.trials)
        CHECK_MESSAGE((trial.status == Status::right && trial.seconds > 0), text, trial.fault);
    }
  }

  TEST_CASE_FIXTURE(CacheSandbox, "an in-place plan that is tuned on first use is applied exactly once") {
    const Problem problem = parse_problem("hadamard 256 f32 inplace");
    const Plan plan = choose_plan(test_device(), problem, {.measure_seconds = 0.2});
    CHECK(plan.blueprint().origin == MappingOrigin::tuning);
    expect_right(plan);

    const std::vector<Tuning> stored = *stored_tunings(open_store());
    REQUIRE(stored.size() == 1);
    CHECK(choose_plan(test_device(), problem).blueprint().origin == MappingOrigin::tuning);
    choose_plan(test_device(), problem, {.measure_seconds = 0.1});
    CHECK_MESSAGE(*stored_tunings(open_store()) == stored, "a smaller budget measures nothing again");
  }

  TEST_CASE_FIXTURE(CacheSandbox, "a moved and frozen cache serves other batches, tuned or not") {
    const auto plan_for = [](const char* text) { return choose_plan(test_device(), parse_problem(text)); };
    const auto keep = [](const char* text, const char* mapping) {
      const ProblemKey key = key_of(planning_form(parse_problem(text)));
      const int architecture = test_device()->spec().architecture;
      keep_tuning(open_store(), {key, test_device()->name(), architecture, text, mapping, 1, 1e-6, 2e-6, 3, 1, 1});
    };
    const std::string usual = plan_for("fft 32 f32 batch=4 idist=40").blueprint().mapping;
    keep("fft 32 f32 batch=256 idist=40", "[2*4*4] threads=32");
    plan_for("fft 32 f32 batch=256 idist=40");
    keep("fft 32 f32 batch=2 idist=40", "[2*2*8] threads=32");  // Never compiled.

    const std::filesystem::path moved = scratch.path() / "moved";
    std::filesystem::rename(directory, moved);
    directory_variable.set(moved.c_str());
    mode_variable.set("frozen");
    const int64_t compiled = cache_counters().compiles;
    for (const char* const text :
         {"fft 32 f32 idist=40", "fft 32 f32 batch=2 idist=40", "fft 32 f32 batch=9 idist=40 scale=2"}) {
      const Plan plan = plan_for(text);
      CHECK(plan.blueprint().mapping == usual);
      expect_right(plan);
    }
    const Plan tuned =
        choose_plan(test_device(), parse_problem("fft 32 f32 batch=99 idist=40"), {.measure_seconds = 9});
    CHECK(tuned.blueprint().mapping == "[2*4*4] threads=32");
    expect_right(tuned);
    check_fails(Fault::unavailable, "not warmed with 'fft 33 f32'", [&] { plan_for("fft 33 f32"); });
    CHECK(cache_counters().compiles == compiled);
  }
}

}  // namespace wingbeat::testing
