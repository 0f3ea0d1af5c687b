#include "engine/device/kernel_cache.hpp"

#include <sys/wait.h>

#include <array>
#include <csignal>
#include <future>
#include <set>
#include <thread>

#include "engine/device/cuda/nvrtc.hpp"
#include "tests/support/sandbox.hpp"

namespace wingbeat::testing {
namespace {

using namespace engine;

const KernelSource kSource{"fft-8-f32", R"(#include "codelets/hardware.hpp"
using Pointer = float*;
WB_KERNEL(32, 1, Pointer) { wb::store_global<wb::Caching::normal>(arguments, 1.0F); }
)"};

// Its compiler numbers the binaries that it makes.
struct Counting : CacheSandbox {
  std::string obtain(const std::set<std::string>& rejected = {}) {
    const auto ask_version = [&] {
      if (version.empty()) fail(Fault::unavailable, "no compiler");
      return version;
    };
    std::string loaded;
    load_through_cache({{"kernel", {1, 2}}, ask_version, [&] { return std::to_string(++made); }},
                       [&](const std::string& binary) {
                         if (rejected.contains(binary)) fail(Fault::device, "invalid image");
                         loaded = binary;
                       });
    return loaded;
  }

  std::string version = "first";
  int made = 0;
};

pid_t compile_in_child(bool stops) {
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(60);  // A wait for another process or thread becomes a failure.
  Recipe recipe = cubin_recipe(kSource, 90);
  if (stops) recipe.compile = [] { return std::to_string(raise(SIGSTOP)); };
  try {
    load_through_cache(recipe, [](const std::string& cubin) {
      if (!cubin.starts_with("\177ELF")) _exit(1);
    });
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

TEST_SUITE_BEGIN("cache");

TEST_CASE("one changed byte of source, codelet, option or architecture changes the key") {
  const auto key = [](const char* text, EmbeddedFile codelet, const char* option, const char* target) {
    const std::array<std::string, 1> options{option};
    return to_hex(kernel_key({"label", text}, hash_of_files({&codelet, 1}), options, target).hash);
  };
  const std::set keys{key("a", {"x", "1"}, "-O2", "sm_90"), key("b", {"x", "1"}, "-O2", "sm_90"),
                      key("a", {"y", "1"}, "-O2", "sm_90"), key("a", {"x", "2"}, "-O2", "sm_90"),
                      key("a", {"x", "1"}, "-O3", "sm_90"), key("a", {"x", "1"}, "-O2", "sm_80")};
  CHECK(keys.size() == 6);
}

TEST_CASE_FIXTURE(CacheSandbox, "other cuFFTDx headers are a miss, and moved or absent ones are not") {
  const KernelSource source{.label = "core", .text = "text", .cufftdx_threads = 32};
  const ScopedVariable toolkit("CUDA_HOME", scratch.path().c_str());
  const ScopedVariable mathdx("WINGBEAT_MATHDX", (scratch.path() / "mathdx").c_str());
  for (const char* name : {"include/cuda_fp16.h", "include/cuda/std/type_traits", "mathdx/include/cufftdx.hpp",
                           "mathdx/external/cutlass/include/cutlass/numeric_types.h"})
    scratch.write(name, "");
  const auto compiles_after = [&](const char* name, const char* text) {
    scratch.write(name, text);
    Recipe recipe = cubin_recipe(source, 90);
    recipe.compile = [] { return "binary"; };
    load_through_cache(recipe, [](const std::string&) {});
    return compiles;
  };
  CHECK(compiles_after("mathdx/include/cufftdx/database/fft.inc", "one") == 1);
  CHECK(compiles_after("mathdx/include/cufftdx/database/fft.inc", "one") == 1);
  CHECK(compiles_after("mathdx/include/cufftdx/database/fft.inc", "three") == 2);
  CHECK(compiles_after("mathdx/external/cutlass/include/cutlass/half.h", "") == 3);
  std::filesystem::rename(scratch.path() / "mathdx", scratch.path() / "moved");
  CHECK(compiles_after("other", "") == 3);
  mathdx.set((scratch.path() / "moved").c_str());
  CHECK(compiles_after("other", "") == 3);
  CHECK(compiles_after("moved/include/cufftdx.hpp", "new") == 4);
}

TEST_CASE_FIXTURE(Counting, "another compiler version is a miss, but only where compiling is possible") {
  CHECK(obtain() == "1");
  CHECK(obtain() == "1");
  version = "second";
  CHECK(obtain() == "2");
  version = "";
  CHECK(obtain() == "2");
  version = "third";
  mode_variable.set("frozen");
  CHECK(obtain() == "2");
  mode_variable.set("readonly");
  CHECK(obtain() == "3");
  CHECK(obtain() == "4");
  CHECK(files().size() == 1);
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(Counting, "a miss in a frozen cache is an error") {
  mode_variable.set("frozen");
  check_fails(Fault::unavailable, "WINGBEAT_CACHE=readwrite", [&] { obtain(); });
  CHECK(made == 0);
}

TEST_CASE_FIXTURE(Counting, "a rejected binary is compiled again, once") {
  obtain();
  CHECK(obtain({"1"}) == "2");
  expect_mention(warnings, "invalid image");
  check_fails(Fault::device, "invalid image", [&] { obtain({"2", "3"}); });
  CHECK(made == 3);
  CHECK(obtain() == "2");
}

TEST_CASE_FIXTURE(Counting, "a damaged entry is repaired") {
  obtain();
  const std::filesystem::path file = files().at(0);
  const std::string whole = scratch.read(file);
  for (const std::string& damaged : {std::string(), whole.substr(0, 50), whole.substr(0, whole.size() - 1) + "9"}) {
    scratch.write(file, damaged);
    warnings.clear();
    const std::string next = std::to_string(made + 1);
    CHECK(obtain() == next);
    CHECK(obtain() == next);
    expect_mention(warnings, "damaged");
  }
}

TEST_CASE_FIXTURE(Counting, "with no usable directory a kernel is still made") {
  directory_variable.set((scratch.write("file", "") + "/cache").c_str());
  CHECK(obtain() == "1");
  expect_mention(warnings, "cannot write");
  directory_variable.set(nullptr);
  const ScopedVariable caches("XDG_CACHE_HOME", nullptr);
  const ScopedVariable home("HOME", nullptr);
  CHECK(obtain() == "2");
  expect_mention(warnings, "set WINGBEAT_CACHE_DIR");
}

TEST_CASE_FIXTURE(CacheSandbox, "NVRTC compiles once for each architecture") {
  std::set<std::string> cubins;
  for (const int architecture : {75, 90, 75, 90}) cubins.insert(compile_cubin(kSource, architecture));
  CHECK(cubins.size() == 2);
  CHECK(compiles == 2);
  for (const auto& file : files()) {
    expect_mention(file.filename(), "fft-8-f32-sm_");
    expect_mention(scratch.read(file), nvrtc_version());
  }
}

TEST_CASE_FIXTURE(CacheSandbox, "what NVRTC cannot compile is explained, and not kept") {
  check_fails(Fault::compilation, "misspelt", [] { compile_cubin({"bad", "int x = misspelt;"}, 90); });
  check_fails(Fault::unavailable, "does not know sm_999", [] { compile_cubin(kSource, 999); });
  CHECK(files().empty());
}

TEST_CASE_FIXTURE(CacheSandbox, "sixteen processes start cold, and one is killed while compiling") {
  int status = 0;
  const pid_t victim = compile_in_child(true);
  waitpid(victim, &status, WUNTRACED);
  REQUIRE(WIFSTOPPED(status));
  std::array<pid_t, 15> children{};
  for (pid_t& child : children) child = compile_in_child(false);
  for (const pid_t child : children) {
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
    if (child == children[0]) kill(victim, SIGKILL);
  }
  waitpid(victim, &status, 0);
  CHECK(WIFSIGNALED(status));
  CHECK(files().size() == 1);
  compile_cubin(kSource, 90);
  CHECK(compiles == 0);
}

TEST_CASE_FIXTURE(CacheSandbox, "threads that miss together share one compile, even with the cache off") {
  constexpr int kThreads = 8;
  mode_variable.set("off");
  const CacheCounters before = cache_counters();
  const auto compile_once_all_have_missed = [&] {
    while (cache_counters().misses < before.misses + kThreads) std::this_thread::yield();
    return "binary";
  };
  const Recipe recipe{{"kernel", {1, 2}}, [] { return "version"; }, compile_once_all_have_missed};
  std::array<std::string, kThreads> loaded;
  std::vector<std::future<void>> threads;
  threads.reserve(kThreads);
  for (std::string& result : loaded) {
    const BinaryLoader load = [&result](const std::string& binary) { result = binary; };
    threads.push_back(std::async(std::launch::async, [&recipe, load] { load_through_cache(recipe, load); }));
  }
  for (auto& thread : threads) thread.get();
  for (const std::string& result : loaded) CHECK(result == "binary");
  CHECK(cache_counters().compiles == before.compiles + 1);
  CHECK(cache_counters().hits == before.hits);
  CHECK(cache_counters().compile_seconds > before.compile_seconds);
}

TEST_CASE_FIXTURE(CacheSandbox, "a child forked during another thread's compile does not wait for it") {
  std::promise<void> started;
  std::promise<void> released;
  Recipe recipe = cubin_recipe(kSource, 90);
  recipe.compile = [&] {
    started.set_value();
    released.get_future().wait();
    return "binary";
  };
  std::thread compiling([&] { load_through_cache(recipe, [](const std::string&) {}); });
  started.get_future().wait();
  int status = -1;
  waitpid(compile_in_child(false), &status, 0);
  released.set_value();
  compiling.join();
  CHECK(status == 0);
}

TEST_SUITE_END();

}  // namespace
}  // namespace wingbeat::testing
