// NumPy's files, cache entries with what they hold, and tuning files.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cache/directory.hpp"
#include "cache/store.hpp"
#include "engine/npy/npy.hpp"
#include "engine/runtime/choice.hpp"
#include "engine/runtime/deploy/plan_export.hpp"
#include "engine/runtime/tuning/results.hpp"
#include "tests/fuzz/rules.hpp"
#include "tests/support/npy_file.hpp"
#include "tests/support/scoped_variable.hpp"

namespace wingbeat::fuzz {
namespace {

using namespace engine;

// A value that has been rounded to a type must come through it again unchanged.
void check_conversion(const npy::NpyArray& array, const npy::Dtype& dtype) {
  const npy::Shape& shape = array.header.shape;
  const npy::Format packed{dtype, npy::packed_strides(shape)};
  std::vector<std::byte> once(npy::element_count(shape) * dtype.bytes());
  if (!accepts([&] { npy::convert(shape, array.header.format(), array.data.data(), packed, once.data()); })) return;
  std::vector<std::byte> twice(dtype.scalar_bytes);
  for (size_t byte = 0; byte < once.size(); byte += dtype.scalar_bytes) {
    const long double value = npy::read_scalar(dtype, &once[byte]);
    npy::write_scalar(dtype, value, twice.data());
    require(std::isnan(value) || std::equal(twice.begin(), twice.end(), &once[byte]), "rounding twice changes nothing");
  }
}

bool run_npy(const Workbench& bench, std::string_view input) {
  const std::string path = bench.write("input.npy", input);
  npy::NpyArray array;
  if (!accepts([&] { array = npy::read_npy(path); })) return false;
  const size_t bytes = npy::element_count(array.header.shape) * array.header.dtype.bytes();
  require(array.data.size() == bytes && bytes < input.size(), "the data is in the file");
  for (const char* type : {"f8e4m3", "f8e5m2", "f16", "bf16", "f32", "f64", "i8", "u32", "u64", "f32x2"})
    check_conversion(array, npy::stored_dtype(type, type[0] == 'f' && array.header.dtype.is_complex));
  if (accepts([&] { array.header.take_limb_axis("input"); })) check_conversion(array, npy::stored_dtype("f64x2", true));
  for (const char* text : {"hadamard 16 f32 base=input.npy", "hadamard 4 u32 window=input.npy"})
    accepts([&] { check_blueprint(make_blueprint(parse_problem(text), typical_card(90).spec, "[4] threads=32")); });
  return true;
}

Seeds npy_seeds(const Workbench&) {
  std::string data = "\1\1\1\xff";
  for (int byte = 0; byte < 124; ++byte) data += static_cast<char>(byte % 8 < 6 ? 0 : 60 + byte);
  Seeds seeds;
  for (const char* descr : {"|b1", "|i1", ">i2", "<u4", "<i8", "<f2", ">f4", "<f8", "<f16", "<c8", ">c16", "<c32"}) {
    for (const char* rest : {"False, 'shape': (4,), }    \n", "True, \"shape\": (2L, 2)}"}) {
      seeds.push_back(testing::npy_file(fmt::format("{{'descr': '{}', 'fortran_order': {}", descr, rest), data,
                                        static_cast<char>(1 + seeds.size() % 3)));
    }
  }
  return seeds;
}

// It loads anything and runs nothing. What a driver makes of a binary is the driver's affair.
class IdleDevice final : public Device {
  struct IdleKernel final : Kernel {
    KernelResources resources() const override { return {}; }
  };

 public:
  std::string name() const override { return "idle"; }
  const DeviceSpec& spec() const override { return spec_; }
  std::unique_ptr<Kernel> load(const KernelSource&, int, int) override { return std::make_unique<IdleKernel>(); }
  Recipe recipe(const KernelSource&) const override { return {}; }
  void submit(const Submission&) override {}
  DeviceMemory allocate(size_t) override { return {}; }
  void upload(std::byte*, std::span<const std::byte>) override {}
  void download(std::span<std::byte>, const std::byte*) override {}
  void synchronise(void*) override {}
  std::unique_ptr<TimedStream> open_timed_stream() override { return {}; }
  size_t free_bytes() override { return 0; }

 private:
  DeviceSpec spec_ = typical_card(75).spec;
};

// The problem whose note, export and tuning the inputs stand for, and a cache that is empty at first.
struct Subject {
  explicit Subject(const Workbench& bench) : store({.directory = bench.path() / "cache"}, [](const std::string&) {}) {
    std::filesystem::remove_all(store.settings().directory);
  }

  // Whatever is on record, there is a plan.
  Blueprint chosen() const {
    const testing::ScopedVariable directory("WINGBEAT_CACHE_DIR", store.settings().directory.c_str());
    const testing::ScopedVariable mode("WINGBEAT_CACHE", "readonly");
    Blueprint blueprint = choose_blueprint(problem, device->spec(), "");
    check_blueprint(blueprint);
    return blueprint;
  }

  std::string exported(const std::string& mapping) const {
    const Plan plan(device, make_blueprint(problem, device->spec(), mapping));
    return export_plans(std::array{&plan});
  }

  cache::Store store;
  std::shared_ptr<Device> device = std::make_shared<IdleDevice>();
  Problem problem = parse_problem("fft 8 f32 batch=4");
  ProblemKey key = key_of(planning_form(problem));
};

constexpr const char* kExportProducer = "exported plans 1";

// The first letter says what the rest is: a whole file, or a note or an exported plan that gets a right checksum.
bool run_cache(const Workbench& bench, std::string_view input) {
  const Subject subject(bench);
  const std::string rest(input.substr(std::min<size_t>(input.size(), 1)));
  if (input.starts_with('n')) {
    require(publish_note(subject.store, subject.key, subject.device->spec(), rest), "a note is written");
    require(find_note(subject.store, subject.key, subject.device->spec()) == rest, "an entry reads as it was written");
    return rest == subject.chosen().mapping;
  }
  if (input.starts_with('e')) {
    const std::string bytes = cache::encode({kExportProducer, rest}, cache::hash_of(kExportProducer));
    return accepts([&] { check_blueprint(import_plans(subject.device, {&subject.problem, 1}, bytes)[0].blueprint()); });
  }
  const cache::Key key{"entry", cache::hash_of("entry")};
  bench.write(subject.store.path_of(key).lexically_relative(bench.path()), rest);
  const std::optional<cache::Entry> entry = subject.store.find(key);
  require(!entry || cache::encode(*entry, key.hash) == rest, "an entry has only one encoding");
  require(cache::prune(subject.store.settings().directory, cache::kNoLimit).empty() == entry.has_value(),
          "pruning removes just what cannot be found");
  return entry.has_value();
}

Seeds cache_seeds(const Workbench& bench) {
  Seeds seeds{"f" + cache::encode({"NVRTC 13.0", "\177ELF and so on"}, cache::hash_of("entry"))};
  for (const std::string mapping : {"[8] columns=4 threads=32", "copy*[2+2|2] columns=2 threads=32,64"}) {
    seeds.push_back("n" + mapping);
    seeds.push_back("e" +
                    cache::decode(Subject(bench).exported(mapping), cache::hash_of(kExportProducer)).value().bytes);
  }
  return seeds;
}

bool run_tuning(const Workbench& bench, std::string_view input) {
  if (may_name_other_folder(input)) return false;
  const Subject subject(bench);
  const std::string path = bench.write(std::string("cache/") + kTuningFileName, input);
  const std::vector<Tuning> lenient = *stored_tunings(subject.store);
  if (!lenient.empty()) subject.chosen();
  std::filesystem::rename(path, "given.json");
  if (!accepts([&] { import_tunings(subject.store, "given.json"); })) return false;
  const auto imported = stored_tunings(subject.store);
  for (const Tuning& tuning : *imported)
    require(std::find(lenient.begin(), lenient.end(), tuning) != lenient.end(), "a result reads as it was written");
  require(import_tunings(subject.store, "given.json") == 0, "a second import changes nothing");
  return !imported->empty();  // An import skips the entries that do not fit.
}

Seeds tuning_seeds(const Workbench& bench) {
  const Subject subject(bench);
  Seeds seeds;
  for (const auto& [text, mapping] : {std::pair{"fft 8 f32 batch=4", "[4*2] columns=4 threads=32"},
                                      {"ntt 16 u32 modulus=97 negacyclic", "[16] threads=32"},
                                      {"hadamard 16 f32 base=\"h.npy\"", "[base2*8] threads=32"}}) {
    keep_tuning(subject.store, {key_of(planning_form(parse_problem(text))), "Some GPU", 75, text, mapping, 4, 5e-6,
                                6e-6, 40, 10, 1790000000});
    seeds.push_back(bench.read(std::string("cache/") + kTuningFileName));
  }
  // From another release, whose keys are worked out again.
  seeds.push_back(std::string(seeds[1]).replace(seeds[1].find(planner_fingerprint()), 1, "-"));
  return seeds;
}

}  // namespace

const Target kNpy{"npy", run_npy, npy_seeds};
const Target kCache{"cache", run_cache, cache_seeds};
const Target kTuning{"tuning", run_tuning, tuning_seeds};

}  // namespace wingbeat::fuzz
