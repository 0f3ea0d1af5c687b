// Load and store steps through the command, manifests, recording and tuning, and the rotation example.
#include <algorithm>
#include <cstring>

#include "engine/device/cuda/nvrtc.hpp"
#include "engine/npy/npy.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/runtime/blueprint.hpp"
#include "engine/runtime/operands.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/sandbox.hpp"
#include "wingbeat/deployment.hpp"

namespace wingbeat::testing {
namespace {

template <class T>
std::vector<T> saved_values(const Shell& shell, const std::string& name, const npy::Shape& shape) {
  const npy::NpyArray array = npy::read_npy(shell.folder() / name);
  CHECK(array.header.shape == shape);
  REQUIRE(array.header.dtype.bytes() == sizeof(T));
  std::vector<T> values(array.data.size() / sizeof(T));
  std::memcpy(values.data(), array.data.data(), array.data.size());
  return values;
}

bool has_nvrtc() {
  try {
    return !engine::nvrtc_version().empty();
  } catch (const engine::Error&) {
    return false;
  }
}

}  // namespace

TEST_SUITE("fusion") {
  TEST_CASE("run passes arrays and scalars to code, and saves the stored type") {
    const Shell shell;
    shell.write("My gain.cu", "value * at.pointer<const double>(0)[at.index] + at.scalar<int>(0)\r\n");
    shell.write("signs.npy", npy_bytes("<f8", "(4,)", {1, -1, 1, 1}));
    const std::string run =
        "wingbeat run 'hadamard 4 f32 load=\"My gain.cu\" window=signs.npy itype=u8 otype=i16' in.npy out.npy $ON";
    shell.output_of(run + " --array in.npy --scalar i32:-2");
    CHECK(saved_values<int16_t>(shell, "out.npy", {4}) == std::vector<int16_t>{8, -8, -10, 2});
    shell.expect_failure(run + " --array in.npy", 2, "at.scalar(0)");
    shell.expect_failure(run + " --array in.npy --scalar 2", 2, "like f32:0.5");
    shell.expect_failure("wingbeat run 'fft 4 f32' in.npy out.npy --array in.npy", 2, "load= or store=");
  }

  TEST_CASE("run saves the scales in the output's own arrangement") {
    const Shell shell;
    shell.write("columns.npy", npy_bytes("<f8", "(4, 2)", {448, 896, 0, 0, 0, 448, 0, 0}));
    const std::string run = "wingbeat run 'hadamard 4 f32 quantize=f8e4m3 group=2' columns.npy out.npy --axes 0 $ON";
    shell.expect_failure(run, 2, "--scales");
    shell.output_of(run + " --scales scales.npy");
    CHECK(saved_values<float>(shell, "out.npy", {4, 2}) == std::vector<float>(8, 448));
    const std::vector<float> scales = saved_values<float>(shell, "scales.npy", {2, 2});
    for (size_t i = 0; i < scales.size(); ++i) CHECK(scales[i] == doctest::Approx(i == 1 ? 3 : 1));
  }

  TEST_CASE("of all that a user writes, only the code reaches the source") {
    const Shell shell;
    shell.write("MARK\"*.cu", "value * 2");
    shell.write("MARK.npy", kRamp);
    const std::string source = shell.output_of(
        "wingbeat explain --source --arch sm_90 'fft 4 f32 load=\"MARK\"\"*.cu\" store=MARK\"*.cu window=MARK.npy'");
    CHECK(source.find("MARK") == std::string::npos);
    expect_mention(source, "#line 1 \"<store.cu>\"\nvalue * 2\n");
  }

  TEST_CASE("NVRTC compiles the steps, and names the caller's line" * doctest::skip(!has_nvrtc())) {
    const Shell shell;
    shell.write("good.cu",
                "__device__ auto store(complex<real> value, Element at) {\n  value *= M_PI * int64_t{2} / INFINITY;\n  "
                "return log10f(abs(value)) + "
                "max(at.absmax, 1.0);\n}\n");
    shell.write("bad.cu", "// one\nvalue +\n  gain");
    shell.write("good.txt",
                "fft 16 f64 store=good.cu group=4 otype=f16\nhadamard 4 bf16 window=in.npy quantize=f8e4m3\n");
    shell.write("bad.txt", "fft 4 f32 load=bad.cu\n");
    shell.output_of("WINGBEAT_CACHE_DIR=../cache wingbeat warm good.txt --arch sm_75,sm_90");
    const Reply reply = shell.shell("WINGBEAT_CACHE_DIR=../cache wingbeat warm bad.txt --arch sm_90");
    CHECK(reply.status != 0);
    expect_mention(reply.out + reply.err, "<load.cu>(3)");
  }

  TEST_CASE("a cubin tells which arguments its code reads" * doctest::skip(!has_nvrtc())) {
    const engine::Attachments code{.code = {"value * at.pointer<real>(5)[0] * at.scalar<real>(1)"}};
    const engine::Blueprint blueprint =
        make_blueprint(engine::parse_problem("hadamard 2 f64", code), engine::typical_card(90).spec);
    std::vector<wb::ArgumentRead> reads;
    engine::add_reads(compile_cubin(blueprint.kernels.at(0), 90), reads);
    CHECK_NOTHROW(engine::check_given(reads, {.arrays = 1 << 5, .scalar_bytes = {0, 8}}));
    CHECK_THROWS_WITH(engine::check_given(reads, {.scalar_bytes = {0, 8}}), doctest::Contains("at.pointer(5)"));
    CHECK_THROWS_WITH(engine::check_given(reads, {.arrays = 1 << 5, .scalar_bytes = {0, 4}}),
                      doctest::Contains("as 8 bytes"));
  }

  TEST_CASE("attached code is recorded beside the manifest, warmed from there, and found by its content") {
    const Shell shell;
    const std::string& device = test_device_name();
    const Attachments steps{.load = "value + 1", .window = {1, 2, 3, 4}};
    {
      const ScopedVariable record("WINGBEAT_RECORD", (shell.folder() / "plans.txt").c_str());
      for (int time = 0; time < 2; ++time) Plan(Problem("hadamard 4 f32", steps), Options().device(device));
    }
    CHECK(shell.read("plans.txt") == Problem("hadamard 4 f32", steps).text() + "\n");
    CHECK(shell.output_of("cat load-*.cu") == "value + 1\n");
    CacheSandbox cache;
    shell.output_of("mkdir moved && mv plans.txt load-* window-* moved && wingbeat warm moved/plans.txt $ON");
    cache.mode_variable.set("frozen");
    shell.write("same.cu", "value + 1\r\n");
    shell.write("other.cu", "value + 2");
    shell.output_of("wingbeat run 'hadamard 4 f32 load=same.cu window=in.npy' in.npy out.npy $ON");
    CHECK(saved_values<float>(shell, "out.npy", {4}) == std::vector<float>{20, -8, -16, 4});
    shell.expect_failure("wingbeat run 'hadamard 4 f32 load=other.cu window=in.npy' in.npy out.npy $ON", 1, "frozen");
  }

  TEST_CASE("a problem with attachments is warmed as it is, and keeps them when derived") {
    const CacheSandbox cache;
    const Problem problem = Problem("hadamard 2 f32", {.store = "-value", .window = {1, 2}}).with("batch=2");
    const Options options = std::move(Options().device(test_device_name()));
    warm(problem, options);
    cache.mode_variable.set("frozen");
    std::vector<float> output(4);
    Plan(problem, options).execute_host(std::vector<float>{1, 2, 3, 4}, output);
    CHECK(output == std::vector<float>{-5, 3, -11, 5});
  }

  TEST_CASE("tuning never runs code on made-up pointers, and its result is found by content") {
    const Shell shell;
    const CacheSandbox cache;
    shell.write("scatter.cu", "at.pointer<float>(0)[at.index] = value.re");
    shell.write("plans.txt", "fft 8 f32 otype=none store=scatter.cu\nhadamard 4 f32 window=in.npy quantize=i8\n");
    shell.output_of("wingbeat tune --manifest plans.txt --seconds 1 $ON && cp scatter.cu copy.cu");
    expect_mention(shell.output_of("wingbeat explain 'fft 8 f32 otype=none store=copy.cu' $ON"), "origin: tuning");
    expect_mention(shell.output_of("wingbeat explain 'hadamard 4 f32 window=in.npy quantize=i8' $ON"),
                   "origin: tuning");
    CHECK(shell.output_of("wingbeat explain 'fft 8 f32' $ON").find("origin: tuning") == std::string::npos);
  }

  TEST_CASE("the rotation example more than halves the error") {
    const std::string text = Shell().output_of("wingbeat-rotate --width 512 --rows 4");
    const auto figure = [&](const std::string& label) {
      return std::stod(text.substr(text.find(label) + label.size()));
    };
    CHECK(figure("rotated:") > 0);
    CHECK(figure("rotated:") < 0.01);
    CHECK(figure("rotated:") < figure("plain:") / 2);
  }
}

}  // namespace wingbeat::testing
