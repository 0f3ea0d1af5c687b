// Each limit of docs/limits.md from both sides, and files that are none. An input here that took quadratic time would
// not end for many minutes.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>
#include <future>
#include <thread>

#include "engine/common/code_text.hpp"
#include "engine/common/host_limits.hpp"
#include "engine/device/kernel_cache.hpp"
#include "engine/device/shared_library.hpp"
#include "engine/files/refuse.hpp"
#include "engine/npy/npy.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/runtime/blueprint.hpp"
#include "engine/runtime/deploy/manifest.hpp"
#include "engine/runtime/tables.hpp"
#include "engine/runtime/tuning/results.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/sandbox.hpp"

namespace wingbeat::testing {
namespace {

using namespace engine;

struct LimitsBench : CacheSandbox, fuzz::Workbench {
  static void check_refused(const std::string& text, const char* part) {
    check_fails(Fault::bad_request, part, [&] { parse_problem(text); });
  }
};

std::string times(size_t count, std::string_view piece) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += piece;
  return text;
}

std::string padded_to(size_t bytes, std::string text) { return text.append(bytes - text.size(), ' '); }

TEST_SUITE("fuzz") {
  TEST_CASE_FIXTURE(LimitsBench, "a problem and a mapping may reach each limit, and not pass it") {
    const std::string bn254 = "21888242871839275222246405745257275088548364400416034343698204186575808495617";
    const auto moduli = [&](size_t count) {
      return "ntt 2 u256 batch=0 modulus=" + times(count - 1, bn254 + ",") + bn254;
    };
    const std::vector<std::pair<std::string, std::string>> edges{
        {"fft 2" + times(7, "x2") + " f32", "fft 2" + times(8, "x2") + " f32"},
        {"fft 2 f32 batch=2" + times(7, "x2"), "fft 2 f32 batch=2" + times(8, "x2")},
        {"fft 2^30 f32", "fft 1073741825 f32"},
        {"fft 2^30 f32 batch=2^28", "fft 2^30 f32 batch=268435457"},
        {"fft 2 f32 istride=288230376151711743", "fft 2 f32 istride=2^58"},
        {moduli(1024) + " root=" + times(1023, bn254.substr(0, 76) + "6,") + bn254.substr(0, 76) + "6", moduli(1025)},
        {padded_to(256 << 10, "fft 2 f32"), padded_to((256 << 10) + 1, "fft 2 f32")}};
    for (const auto& edge : edges) {
      CHECK_NOTHROW(parse_problem(to_text(parse_problem(edge.first))));
      check_refused(edge.second, "limit");
    }
    CHECK_NOTHROW(parse_problem("ntt 2^28 u64 root=smallest modulus=0xffffffff00000001"));
    check_refused("ntt 2^28 u64 batch=2 root=smallest modulus=0xffffffff00000001,0xffffffff00000001", "takes too long");
    CHECK_NOTHROW(parse_mapping(padded_to(4096, "[2] threads=32")));
    check_fails(Fault::bad_request, "limit", [] { parse_mapping(padded_to(4097, "[2] threads=32")); });
    write("f.cu", padded_to(1 << 20, "value"));
    CHECK_NOTHROW(parse_problem("fft 2 f32 load=f.cu"));
    write("f.cu", padded_to((1 << 20) + 1, "value"));
    check_refused("fft 2 f32 load=f.cu", "over 1 MiB");
  }

  TEST_CASE_FIXTURE(LimitsBench, "a manifest, a tuning file and an entry have limits") {
    CHECK(parse_manifest(times(100'000, "x\n"), path()).size() == 100'000);
    check_fails(Fault::bad_request, "line 100001", [&] { parse_manifest(times(100'001, "x\n"), path()); });
    check_fails(Fault::bad_request, "line 2 is over", [&] { parse_manifest("\n" + times(1 << 19, "="), path()); });
    check_fails(Fault::bad_request, "64 MiB", [&] { parse_manifest(times(20'000, "load=f\n"), times(2000, "a/")); });
    const auto import = [&](const std::string& entries) {
      import_tunings(open_store(),
                     write("t.json", R"({"format": "wingbeat-tuning", "version": 1, "entries": [)" + entries + "]}"));
    };
    check_fails(Fault::bad_request, "over 200000 entries", [&] { import(times(200'000, "{},") + "{}"); });
    check_fails(Fault::bad_request, "over 200000 entries", [&] { import(times(200'000, "0,") + "0"); });
    import(times(14, "[") + times(14, "]"));
    expect_mention(warnings, "entry 1: \"problem\" is missing");
    check_fails(Fault::bad_request, "nested", [&] { import(times(15, "[") + times(15, "]")); });
    const cache::Store store = open_store();
    REQUIRE(store.publish({"big"}, {"", ""}));
    std::filesystem::resize_file(store.path_of({"big"}), (256 << 20) + 1);
    std::filesystem::copy_file("t.json", directory / kTuningFileName);
    std::filesystem::resize_file(directory / kTuningFileName, (32 << 20) + 1);
    CHECK((!store.find({"big"}) && stored_tunings(store)->empty()));
    for (const char* part : {"over 256 MiB", "over 32 MiB"}) expect_mention(warnings, part);
  }

  TEST_CASE("tables that the host has no room to compute are refused") {
    const auto check_room = [](const char* text) {
      check_host_room(make_blueprint(parse_problem(text), typical_card(80).spec).schedule, int64_t{16} << 30);
    };
    for (const char* text : {"fft 2^30 f64", "fft 16777259 f64"}) CHECK_NOTHROW(check_room(text));
    check_fails(Fault::out_of_memory, "smaller prime factors", [&] { check_room("fft 268435459 f64"); });
  }

  TEST_CASE_FIXTURE(LimitsBench, "a container's or a job's limit counts as the host's memory") {
    const auto bytes_after = [&](const std::filesystem::path& file, const std::string& text) {
      write(file, text + "\n");
      return host_memory_bytes(path());
    };
    const int64_t whole = host_memory_bytes(path());
    REQUIRE(whole > 9000);
    CHECK(bytes_after("proc/self/cgroup", "5:cpu:/other\n4:memory:/old\n0::/job/step") == whole);
    CHECK(bytes_after("sys/fs/cgroup/job/step/memory.max", "max") == whole);
    CHECK(bytes_after("sys/fs/cgroup/other/memory.max", "1000") == whole);
    CHECK(bytes_after("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712") == whole);
    CHECK(bytes_after("sys/fs/cgroup/memory.max", "9000") == 9000);
    CHECK(bytes_after("sys/fs/cgroup/job/memory.max", "8000") == 8000);
    CHECK(bytes_after("sys/fs/cgroup/job/step/memory.max", "8500") == 8000);
    CHECK(bytes_after("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "7000") == 7000);
  }

  TEST_CASE_FIXTURE(LimitsBench, "a container's or a job's quota counts as the host's cores") {
    const auto cores_after = [&](const std::filesystem::path& file, const std::string& text) {
      write(file, text + "\n");
      return usable_cores(path());
    };
    const size_t whole = usable_cores(path());
    CHECK(cores_after("proc/self/cgroup", "6:cpuset:/other\n5:cpu,cpuacct:/old\n0::/job/step") == whole);
    CHECK(cores_after("sys/fs/cgroup/cpu/other/cpu.max", "1000 1000") == whole);
    CHECK(cores_after("sys/fs/cgroup/job/cpu.max", "1500 1000") == 1);
    CHECK(cores_after("sys/fs/cgroup/job/cpu.max", "500 1000") == 1);
    CHECK(cores_after("sys/fs/cgroup/job/cpu.max", "max 1000") == whole);
    CHECK(cores_after("sys/fs/cgroup/cpu/old/cpu.cfs_period_us", "1000") == whole);
    CHECK(cores_after("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "-1") == whole);
    CHECK(cores_after("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "2000") == std::min<size_t>(whole, 2));
    CHECK(cores_after("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "1000") == 1);
  }

  TEST_CASE_FIXTURE(LimitsBench, "the longest texts are read in one pass") {
    check_refused("fft 2 f32 " + times(130'000, "a "), "unknown option");
    check_refused("fft 2 f32 " + times(260'000, "="), "unknown type");
    const Attachments code{.code = {times(1 << 17, "pointer ")}};
    CHECK_NOTHROW(make_blueprint(parse_problem("fft 4 f32", code), typical_card(80).spec, "[4] threads=32"));
    CHECK(parse_manifest(times(4, times(260'000, "=") + "\n"), path()).size() == 4);
    // The order of each root is the product of two primes of 28 bits.
    check_refused("ntt 268435399x268435367 u64 batch=0 modulus=" + times(1023, "1729381316312554393,") +
                      "1729381316312554393 root=" + times(1023, "16777216,") + "16777216",
                  "needs Bluestein's algorithm");
    std::string keys;
    for (int key = 0; key < 300'000; ++key) keys += fmt::format("\"{}\":0,", key);
    write("t.json", "{" + keys + R"("format": "wingbeat-tuning", "version": 1, "entries": []})");
    CHECK(import_tunings(open_store(), "t.json") == 0);
  }

  TEST_CASE_FIXTURE(LimitsBench, "directories, devices and pipes are refused where a problem names a file") {
    REQUIRE(mkfifo("pipe", S_IRWXU) == 0);
    for (const std::string option : {"window=", "base=", "load=", "store="}) {
      check_refused("hadamard 16 f32 " + option + ".", "is a directory");
      check_refused("hadamard 16 f32 " + option + "/dev/zero", "is a device");
      check_refused("hadamard 16 f32 " + option + "pipe", "is a pipe");
    }
    for (const char* name : {".", "/dev/zero"}) {
      check_fails(Fault::bad_request, "name a file", [&] { read_manifest(name); });
      check_fails(Fault::bad_request, "name a file", [&] { import_tunings(open_store(), name); });
      CHECK_THROWS_WITH_AS(npy::read_npy(name), doctest::Contains("name a file"), files::Refusal);
    }
    expect_mention(SharedLibrary("./pipe").failure(), "not a regular file");
    set_log_callback({});
    const ScopedVariable destination("WINGBEAT_LOG", "pipe");
    log_text(LogLevel::error, "nothing reads this");
  }

  TEST_CASE_FIXTURE(LimitsBench, "a named pipe is given up on only if its other end is never opened") {
    for (const char* name : {"unwritten", "unread", "late", "slow"}) REQUIRE(mkfifo(name, S_IRWXU) == 0);
    using Wait = std::chrono::milliseconds;
    const auto write_after = [](const char* name, Wait opening, Wait writing) {
      std::this_thread::sleep_for(opening);
      std::ofstream pipe(name);
      std::this_thread::sleep_for(writing);
      pipe << "fft 8 f32\n";
    };
    // Side by side, since each takes seconds.
    const auto late = std::async(std::launch::async, write_after, "late", files::kLongestPipeWait / 5, Wait{});
    const auto slow = std::async(std::launch::async, write_after, "slow", Wait{}, files::kLongestPipeWait * 7 / 5);
    auto unwritten = std::async(std::launch::async, [] { read_manifest("unwritten"); });
    auto unread = std::async(std::launch::async, [] { export_tunings(open_store(), "unread"); });
    for (const char* name : {"late", "slow"}) CHECK(read_manifest(name).size() == 1);
    // If a reader gave up, its writer would wait for ever.
    const std::array readers{open("late", O_RDONLY | O_NONBLOCK), open("slow", O_RDONLY | O_NONBLOCK)};
    late.wait();
    slow.wait();
    for (const int reader : readers) close(reader);
    check_fails(Fault::bad_request, "nothing writes to", [&] { unwritten.get(); });
    check_fails(Fault::unavailable, "Broken pipe", [&] { unread.get(); });
  }
}

}  // namespace
}  // namespace wingbeat::testing
