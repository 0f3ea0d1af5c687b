#include "engine/device/emulator/host_compiler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <string_view>
#include <system_error>
#include <vector>

#include "engine/common/environment.hpp"
#include "engine/common/error.hpp"
#include "engine/common/scratch_folder.hpp"

namespace wingbeat::engine {
namespace {

struct Outcome {
  std::string why_not_started;
  bool succeeded = false;
  std::string output;  // Standard output and standard error.
};

// Looks for the program on PATH, and uses no shell.
Outcome run_program(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  const ScratchFolder folder;
  const std::string output = folder.write("output", "");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {.why_not_started = std::generic_category().message(error)};

  // Where the application ignores SIGCHLD the status is lost, and stays at success.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return {.succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0, .output = folder.read("output")};
}

constexpr std::string_view kHardwareHeader = "codelets/hardware.hpp";
constexpr std::string_view kTwinInclude = "#include \"engine/device/emulator/twin/hardware.hpp\"\n";

std::string compiler_name() { return environment_value("WINGBEAT_HOST_CXX").value_or("c++"); }

Outcome run_compiler(const std::vector<std::string>& command) {
  Outcome outcome = run_program(command);
  if (outcome.why_not_started.empty()) return outcome;
  fail(Fault::unavailable,
       "the emulator needs a C++ compiler, but cannot run '{}' ({}): install g++, or set WINGBEAT_HOST_CXX", command[0],
       outcome.why_not_started);
}

std::string version_of(const std::string& compiler) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::string, std::string>;
  const std::lock_guard lock(mutex);
  if (const auto found = known.find(compiler); found != known.end()) return found->second;
  const Outcome outcome = run_compiler({compiler, "--version"});
  if (!outcome.succeeded) {
    fail(Fault::unavailable, "'{} --version' failed: set WINGBEAT_HOST_CXX to g++ or clang++", compiler);
  }
  return known[compiler] = outcome.output.substr(0, outcome.output.find('\n'));
}

std::string compile(const KernelSource& source, const std::string& compiler, const std::vector<std::string>& options) {
  const ScratchFolder folder;
  for (const EmbeddedFile& file : codelet_files()) {
    folder.write(file.path, file.path == kHardwareHeader ? kTwinInclude : file.text);
  }
  for (const EmbeddedFile& file : twin_files()) folder.write(file.path, file.text);
  const std::string root = folder.path();
  // Mapping the prefix away keeps the scratch folder's name out of the emulator's reports.
  std::vector<std::string> command{compiler, "-I" + root,
                                   "-fmacro-prefix-map=" + root + "/=", "-o" + root + "/kernel.so",
                                   folder.write("kernel.cpp", source.text)};
  command.insert(command.end(), options.begin(), options.end());
  const Outcome outcome = run_compiler(command);
  // The file tells even where the exit status is lost.
  if (!outcome.succeeded || !std::filesystem::exists(folder.path() / "kernel.so"))
    fail(Fault::compilation, "{} rejected {}:\n{}", compiler, source.label, outcome.output);
  return folder.read("kernel.so");
}

}  // namespace

Recipe host_recipe(const KernelSource& source) {
  if (source.cufftdx_threads > 0)
    fail(Fault::unavailable, "cufftdx is GPU code that the emulator cannot run: use a GPU");
  static const cache::Hash kHeaders = hash_of_files(twin_files(), hash_of_files(codelet_files()));
  // Most emulated kernels see little data, so optimising them costs more time than it saves.
  const std::vector<std::string> options{"-std=c++17",
                                         "-O0",
                                         "-ffp-contract=off",
                                         "-fno-strict-aliasing",
                                         "-w",
                                         "-pipe",
                                         "-nostdinc",
                                         "-fno-exceptions",
                                         "-fno-rtti",
                                         "-fno-asynchronous-unwind-tables",
                                         "-fvisibility=hidden",
                                         "-fPIC",
                                         "-shared",
                                         "-s",
                                         "-nostdlib",
                                         "-lm",
                                         "-lc",
                                         "-lgcc"};
  utsname system{};
  uname(&system);
  const std::string compiler = compiler_name();
  return {kernel_key(source, kHeaders, options, std::string("emulator_") + system.machine),
          [compiler] { return version_of(compiler); },
          [&source, compiler, options] { return compile(source, compiler, options); }, includes_other_files(source)};
}

// The loader is given a private copy of bytes that were checked, never the cache's own file. It tells libraries apart
// by path, so the name follows the content.
SharedLibrary open_host_binary(const std::string& binary) {
  const ScratchFolder folder;
  SharedLibrary library(folder.write(cache::to_hex(cache::hash_of(binary)) + ".so", binary));
  if (!library) {
    fail(Fault::device, "cannot load an emulated kernel ({}): TMPDIR must be a folder where programs may run",
         library.failure());
  }
  return library;
}

}  // namespace wingbeat::engine
