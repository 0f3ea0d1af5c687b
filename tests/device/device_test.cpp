#include <map>

#include "engine/device/device.hpp"
#include "tests/device/kernels.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/sandbox.hpp"

namespace wingbeat::testing {
namespace {

using namespace engine;

std::map<std::string, Finding> findings_by_topic() {
  std::map<std::string, Finding> findings;
  for (const Finding& finding : diagnose()) {
    CHECK(finding.advice.empty() == finding.ok);
    findings[finding.topic] = finding;
  }
  return findings;
}

TEST_SUITE_BEGIN("device");

TEST_CASE("a bad device name or block is refused") {
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:0x", "cuda:99999999999"}) {
    check_fails(Fault::bad_request, "use cuda, cuda:N or emulator", [&] { open_device(name); });
  }
  check_fails(Fault::bad_request, "1025 threads", [] { test_device()->load(kernel_with(""), 1025, 0); });
  check_fails(Fault::bad_request, "shared memory", [] { test_device()->load(kernel_with(""), 32, 1 << 20); });
}

TEST_CASE("the largest block runs, after an allocation that was too large") {
  Device& device = *test_device();
  check_fails(Fault::out_of_memory, "smaller problem", [&] { device.allocate(size_t{1} << 58); });
  const int shared_bytes = device.spec().shared_bytes_per_block;
  const auto kernel = device.load(kernel_with(R"(
    store_shared(variant - 4 - 4 * t, get(in + 1023 - t));
    barrier();
    put(out + t, load_shared<unsigned>(variant - 4096 + 4 * t));
  )"),
                                  1024, shared_bytes);
  CHECK(run_kernel(device, *kernel, 1, {shared_bytes}, counting(1024)) == counting(1024));
}

TEST_CASE_FIXTURE(CacheSandbox, "the diagnosis covers every topic, and changes nothing") {
  auto findings = findings_by_topic();
  CHECK(findings.size() == 5);
  for (const char* topic : {"NVRTC", "cache", "emulator"}) CHECK_MESSAGE(findings[topic].ok, findings[topic].found);
  if (on_gpu()) CHECK_MESSAGE(findings["GPU"].ok, findings["GPU"].found);
  CHECK(!std::filesystem::exists(directory));

  directory_variable.set((scratch.write("file", "") + "/cache").c_str());
  const ScopedVariable compiler("WINGBEAT_HOST_CXX", (scratch.path() / "absent").c_str());
  findings = findings_by_topic();
  CHECK(!findings["cache"].ok);
  CHECK(!findings["emulator"].ok);
}

TEST_CASE("the log goes to the callback, else to WINGBEAT_LOG") {
  const ScratchFolder scratch;
  const ScopedVariable destination("WINGBEAT_LOG", (scratch.path() / "log").c_str());
  std::string heard;
  log(LogLevel::info, "first {}", "{%s}");
  set_log_callback([&](LogLevel, const std::string& text) {
    heard = text;
    throw std::runtime_error("a careless callback");
  });
  log(LogLevel::error, "second");
  set_log_callback({});
  log(LogLevel::warning, "third");
  CHECK(heard == "second");
  CHECK(scratch.read("log") == "wingbeat: info: first {%s}\nwingbeat: warning: third\n");
}

TEST_SUITE_END();

}  // namespace
}  // namespace wingbeat::testing
