// What default plans promise, checked without running them.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "engine/device/cuda/nvrtc.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/runtime/blueprint.hpp"
#include "tests/support/blueprints.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/parallel.hpp"

using namespace wingbeat::engine;
using namespace wingbeat::testing;

namespace {

constexpr std::array kArchitectures{75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121};

bool same_source(const Blueprint& a, const Blueprint& b) { return source_of(a) == source_of(b); }

void check_fits(const std::string& problem, int architecture) {
  INFO(problem, " on sm_", architecture);
  const DeviceSpec spec = typical_card(architecture).spec;
  for (const LaunchPlan& launch : design(problem, "", architecture).schedule.launches) {
    CHECK(launch.shared_bytes <= spec.shared_bytes_per_block);
    CHECK(launch.options.threads * launch.options.blocks <= spec.threads_per_sm);
  }
}

}  // namespace

TEST_SUITE("plan") {
  TEST_CASE("every power of two has a plan that fits every architecture") {
    for (const int architecture : kArchitectures) {
      for (int bits = 0; bits <= 30; ++bits) {
        check_fits(fmt::format("fft 2^{} f32 batch={}", bits, 1 << std::max(0, 26 - bits)), architecture);
        check_fits(fmt::format("fft 2^{} f64 inplace", bits), architecture);
      }
    }
  }

  TEST_CASE("any length has a plan, for any operator") {
    constexpr std::array kOperators{"fft", "rfft", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"};
    Dice dice(3);
    for (size_t trial = 0; trial < 400; ++trial) {
      const int64_t length = dice.between(2, int64_t{1} << dice.between(2, 30));
      const char* const type = dice.pick({"f32", "f64", "bf16", "f16 compute=f16"});
      const int64_t batch = int64_t{1} << dice.between(0, 7);
      const char* const name = kOperators.at(trial % kOperators.size());
      check_fits(fmt::format("{} {}x{} {} batch={}", name, 2 + trial % 3, length, type, batch),
                 kArchitectures.at(dice.between(0, kArchitectures.size() - 1)));
    }
  }

  TEST_CASE("primes whose units do not fit, on every axis at once, still have plans") {
    for (const char* problem : {"fft 37x37 f64", "rfft 41x41 f64", "fft 10091x10091 f32", "dct2 10434 f64",
                                "rfft 345032 f64", "fft 9x9x9x9x9x9x9x9 f16 compute=f16"}) {
      check_fits(problem, 90);
    }
  }

  TEST_CASE("up to 2^20 the workspace is counters, and a ring in place") {
    for (int bits = 0; bits <= 20; ++bits) {
      for (const int64_t batch : {1, 2, 3, 5, 9, 17, 64, 300, 5000}) {
        const std::string problem = fmt::format("fft 2^{} f32 batch={}", bits, batch);
        INFO(problem);
        CHECK(design(problem).workspace_bytes <= 4096 + 16 * batch);
        CHECK(design(problem + " inplace").workspace_bytes <= 4096 + 16 * batch + (32 << 20));
      }
    }
  }

  TEST_CASE("tables grow with the square root of a smooth length, and with a prime one") {
    CHECK(design("fft 2^30 f32").schedule.table_bytes < 4 << 20);
    CHECK(design("fft 1000003 f32").schedule.table_bytes < 4 * 1000003 * 8);
  }

  TEST_CASE("source depends on neither the card, the scale nor the count within a batch class") {
    const Blueprint usual = design("fft 2^18 f32 batch=1024");
    DeviceSpec smaller = typical_card(90).spec;
    smaller.sm_count = 16;
    smaller.l2_bytes = 6 << 20;
    const Blueprint elsewhere = make_blueprint(usual.problem, smaller);
    CHECK(same_source(usual, elsewhere));
    CHECK(elsewhere.grids.launches.at(0).pipeline.lag < usual.grids.launches.at(0).pipeline.lag);
    CHECK(same_source(usual, design("fft 2^18 f32 batch=99999 norm=ortho scale=3")));
    CHECK(same_source(usual, design("fft 2^18 f32 batch=2", usual.mapping)));
    CHECK(same_source(design("fft 1000 f32 batch=5"), design("fft 1000 f32 batch=8")));
    CHECK_FALSE(same_source(usual, design("fft 2^18 f32 batch=1024 inverse")));
  }

  TEST_CASE("a large batch crosses memory once, and a lone transform spreads over the GPU") {
    CHECK(design("fft 4096 f32 batch=16384").schedule.launches.at(0).passes.size() == 1);
    CHECK(design("fft 20000 f32 batch=4096").schedule.launches.at(0).passes.size() == 1);
    CHECK(design("fft 16x16x16 f32 batch=16384").schedule.launches.at(0).passes.size() == 1);
    for (const char* problem : {"fft 2^16 f32 batch=1024", "fft 48000 f32 batch=1024", "rfft 256x256 f32 batch=2048"}) {
      CHECK_MESSAGE(design(problem).kernels.size() == 1, problem);
    }
    CHECK(design("fft 2^14 f32").grids.launches.at(0).blocks > 1);
  }

  TEST_CASE("strided and transposing plans move whole sectors") {
    const auto first_pass = [](const char* problem) { return design(problem).schedule.launches.at(0).passes.at(0); };
    CHECK(first_pass("dht 12288 f32 batch=4096 istride=4096 idist=1 ostride=4096 odist=1").columns >= 8);
    // A tile must take several of the short segments, since each is only half a sector of the output.
    const Blueprint transposing =
        design("convolve 256 u32 via=ntt field=babybear filter=1 mode=causal segment=4 batch=8192 istride=8192 idist=1",
               "convolve([4]) columns=256 threads=128");
    const std::vector<IndexDigit>& along_row =
        transposing.schedule.launches.at(0).passes.at(0).stages.back().store.links.at(0).position.digits;
    CHECK(std::ranges::count(along_row, Source::item, &IndexDigit::source) == 1);
  }

  TEST_CASE("short lines do not cost a transposing tile any of its columns") {
    const Blueprint blueprint =
        design("fft 6x1000x4 f32 batch=64 istride=4000,1,1000 idist=24000 ostride=4,24,1 odist=24000",
               "[2*2]|[10*10*10]|[6] columns=64,4,64 threads=128,64,64");
    CHECK(blueprint.schedule.launches.at(0).passes.at(0).columns == 64);
  }

  TEST_CASE("a kernel for any width has a second form only where its vectors need one") {
    const Blueprint blueprint =
        design("ntt 64 u32 field=babybear extend=2 batch=36 istride=36 idist=1 ostride=1 odist=128",
               "[8*8]*copy columns=32 threads=128");
    CHECK_FALSE(blueprint.schedule.launches.at(0).with_vectors);
  }

  TEST_CASE("a table stays whole where every power is read") {
    CHECK(source_of(design("fft 8192 f16 compute=f16 batch=4096")).find("SplitRootTable") == std::string::npos);
  }

  TEST_CASE("no two candidates differ only in a vector that changes nothing") {
    const char* const problem = "ntt 2^12 u32 field=babybear batch=4097 istride=4097 idist=1 ostride=4097 odist=1";
    const std::vector<std::string> candidates = candidate_mappings(parse_problem(problem), typical_card(90).spec);
    for (const std::string& mapping : candidates) CHECK_MESSAGE(mapping.find("vector=") == std::string::npos, mapping);
  }

  TEST_CASE("with compute=f16 the length decides the arithmetic, and the batch does not") {
    for (const int64_t batch : {1, 64, 1 << 20}) {
      const auto arithmetic = [&](const char* transform) {
        return design(fmt::format("{} f16 compute=f16 batch={}", transform, batch)).schedule.ring.compute;
      };
      for (const char* transform : {"fft 61", "fft 47", "rfft 106", "dct2 37x8"})
        CHECK_MESSAGE(arithmetic(transform) == Scalar::f16, transform, " ", batch);
      CHECK(arithmetic("fft 67") == Scalar::f32);
    }
  }

  TEST_CASE("only GPUs from sm_80 on reserve shared memory for each block") {
    CHECK(resident_blocks(typical_card(75).spec, 128, 32 << 10) == 2);
    CHECK(resident_blocks(typical_card(75).spec, 128, 0) == 8);
    CHECK(resident_blocks(typical_card(86).spec, 128, 50 << 10) == 1);
  }

  TEST_CASE("every candidate is legal and prints as it parses") {
    for (const char* problem : {"fft 2^18 f32 batch=9", "rfft 30x1018 f64 inverse", "dct4 10007 f32 batch=500"}) {
      const std::vector<std::string> candidates = candidate_mappings(parse_problem(problem), typical_card(90).spec);
      REQUIRE(candidates.size() >= 30);
      CHECK(candidates[0] == design(problem).mapping);
      for (size_t i = 0; i < candidates.size(); i += 5) CHECK(design(problem, candidates[i]).mapping == candidates[i]);
    }
  }

  TEST_CASE("software arithmetic plans the small primes that it has no units for") {
    for (const char* type : {"f32x2", "f64x2", "f32 compute=e8m10"}) {
      for (const int prime : {17, 19, 23}) {
        for (const std::string& shape : {fmt::format("rfft {}", 2 * prime), fmt::format("rfft {}", 1024 * prime),
                                         fmt::format("dct1 {}", prime + 1), fmt::format("dst1 4x{}", prime - 1),
                                         fmt::format("dct2 {}", 2 * prime), fmt::format("fft {}", 2048 * prime)})
          check_fits(fmt::format("{} {}", shape, type), 90);
      }
    }
  }

  TEST_CASE("a line that fits a tile, but not its registers, is cut") {
    check_fits("dct2 64x8432 f64 inverse batch=7", 75);
    check_fits("rfft 3848x377x28 f32x2", 75);
    check_fits("dht 9272 f32 compute=e8m10 batch=7", 80);
  }

  TEST_CASE("kernels that call a function for each operation have registers to spare") {
    for (const char* problem : {"fft 4096 f32 compute=e8m10", "fft 2^16 f32 compute=e5m7",
                                "hadamard 4096 bf16 instrument", "fft 1024 f32 instrument"}) {
      INFO(problem);
      for (const LaunchPlan& launch : design(fmt::format("{} batch=65536", problem), "", 90).schedule.launches)
        CHECK(registers_allowed(launch.options.threads, launch.least_blocks) >= 96);
    }
  }

  TEST_CASE("CUDA 12.0 gets other code where it lacks an instruction") {
    const auto is_unchanged_by_version = [](const char* problem, const char* mapping, int target) {
      const KernelSource source = design(problem, mapping, target).kernels.at(0);
      const auto cubin_under = [&](int minor) {
        KernelSource versioned = source;
        versioned.text.insert(0, fmt::format("#undef __CUDACC_VER_MAJOR__\n#undef __CUDACC_VER_MINOR__\n"
                                             "#define __CUDACC_VER_MAJOR__ 12\n#define __CUDACC_VER_MINOR__ {}\n",
                                             minor));
        return compile_cubin(versioned, target);
      };
      return cubin_under(0) == cubin_under(1);
    };
    CHECK_FALSE(is_unchanged_by_version("hadamard 4 f32 quantize=f8e4m3", "[4] threads=32", 89));
    CHECK(is_unchanged_by_version("hadamard 4 f32 quantize=f8e4m3", "[4] threads=32", 90));
    CHECK_FALSE(is_unchanged_by_version("fft 64 f32", "[8^8] threads=32 cluster=2", 90));
  }

  TEST_CASE("each kind of kernel compiles with NVRTC") {
    const std::vector<std::array<const char*, 2>> kinds{
        {"fft 64 f32 batch=99 centered", "[8*8] columns=8 threads=64 prefetch=50"},
        {"fft 64 f64 batch=9", "[8+8] columns=8 threads=32"},
        {"fft 64 f32 batch=9 inplace", "[4+4|4] columns=4 vector=2 threads=32"},
        {"rfft 60 f16 compute=f16", "[real(3)+5*2] twiddles=table threads=32"},
        {"dst2 5x7 bf16 norm=ortho", "copy*[rader7(3*2)]*[bluestein5(8)] threads=32"},
        {"hadamard 12x2752 f16", "[tensor172*16]|[base12] threads=32 columns=1,32"},
        {"hadamard 88 u64", "[dense44*2] threads=32"},
        {"structured 64 bf16 round=stage matrices=1,2,3,4", "[8*8] vector=2 threads=32"},
        {"subset-zeta 64 u32", "[2*low16*2] threads=32"},
    };
    constexpr std::array kTargets{80, 90, 120};
    std::vector<std::string> cubins(kinds.size() * kTargets.size());
    wingbeat::testing::parallel_for(cubins.size(), [&](size_t i) {
      const auto& [problem, mapping] = kinds[i / kTargets.size()];
      const int target = kTargets.at(i % kTargets.size());
      for (const KernelSource& source : design(problem, mapping, target).kernels)
        cubins[i] = compile_cubin(source, target);
    });
    for (const char* problem : {"hadamard 2752 bf16", "fft 64 bf16", "fft 64 f16 compute=f16"}) {
      cubins.push_back(compile_cubin(design(problem, "", 75).kernels.at(0), 75));
    }
    const Blueprint clustered = design("fft 64 f32 batch=9", "[4*2^8] threads=32 cluster=2 resident=1");
    cubins.push_back(compile_cubin(clustered.kernels.at(0), 100));
    for (const std::string& cubin : cubins) CHECK(cubin.starts_with("\177ELF"));
  }
}
