// Writing the plans that a program makes into a manifest, for warming.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "engine/common/environment.hpp"
#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/common/log.hpp"
#include "engine/files/files.hpp"
#include "engine/npy/npy.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/runtime/deploy/manifest.hpp"

namespace wingbeat::engine {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kRecordersPatience{2};

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

// One write, so that lines never interleave. Half a line could read as another problem, so it is taken back.
void append_to(const files::LockedFile& file, std::string_view text, size_t old_size) {
  const ssize_t count = write(file.descriptor(), text.data(), text.size());
  if (count < 0) throw_errno();
  if (count == std::ssize(text)) return;
  if (file.is_locked() && ftruncate(file.descriptor(), static_cast<off_t>(old_size)) != 0) throw_errno();
  throw std::system_error(ENOSPC, std::generic_category());
}

// Code may have come as text, or from a file that will change, so the manifest gets copies, named by their content.
Problem with_content_saved(const Problem& problem, const fs::path& folder) {
  Ends ends = ends_of(problem);
  for (size_t place = 0; place < kCodeOptions.size(); ++place) {
    std::optional<Code>& code = ends.code(place);
    if (!code) continue;
    code->path.clear();
    files::write_file(folder / file_name_for(*code, kCodeOptions.at(place)), {std::as_bytes(std::span(code->text))});
  }
  if (ends.window && ends.window->path.empty()) {
    npy::write_npy(folder / file_name_for(*ends.window), npy::stored_dtype("f64", false), ends.window->shape,
                   std::as_bytes(std::span(*ends.window->values)));
  }
  return with_ends(problem, std::move(ends));
}

void add_to_manifest(const fs::path& path, const Problem& problem, std::string_view mapping) {
  // A pipe is in no folder.
  const bool is_in_folder = !fs::exists(path) || fs::is_regular_file(path);
  const fs::path folder = is_in_folder ? fs::weakly_canonical(fs::absolute(path)).parent_path() : fs::current_path();
  const std::string text = manifest_text(with_content_saved(problem, folder), mapping);
  const std::vector<ManifestLine> added = parse_manifest(text, folder);
  if (text.find_first_of("\r\n") != std::string::npos) reject("a file name in the problem holds a line break");
  const files::LockedFile file(path, O_RDWR | O_CREAT | O_APPEND | O_NONBLOCK, DEFFILEMODE, kRecordersPatience);
  if (file.descriptor() < 0) throw_errno();
  if (!file.is_regular()) return append_to(file, text + '\n', 0);
  const std::string old = files::InputFile(file.descriptor()).read_rest(kMaxManifestBytes);
  if (files::is_utf16(old)) reject("it is in UTF-16: save it as UTF-8");
  const std::vector<ManifestLine> lines = parse_manifest(files::decode_text(old), folder);
  for (const ManifestLine& line : lines) {
    if (line.problem == added.at(0).problem && line.mapping == added.at(0).mapping) return;
  }
  if (lines.size() == kMaxManifestProblems || old.size() + text.size() + 2 > kMaxManifestBytes)
    reject("it is as large as a manifest may be: record in another");
  append_to(file, (old.empty() || old.ends_with('\n') ? "" : "\n") + text + '\n', old.size());
}

}  // namespace

void record_plan(const Problem& problem, std::string_view mapping) {
  const auto path = environment_value("WINGBEAT_RECORD");
  if (!path) return;
  try {
    add_to_manifest(*path, problem, mapping);
  } catch (const std::runtime_error& error) {
    log(LogLevel::warning, "cannot record '{}' in WINGBEAT_RECORD='{}': {}", to_text(problem), *path, error.what());
  }
}

Plan recorded_plan(const std::shared_ptr<Device>& device, const Problem& problem, const Policy& policy) {
  const auto record = [&] {
    record_plan(problem, policy.mapping.empty() ? "" : to_text(parse_mapping(policy.mapping)));
  };
  try {
    Plan plan = choose_plan(device, problem, policy);
    record();
    return plan;
  } catch (const Error& error) {
    if (error.fault() == Fault::unavailable) record();  // What a frozen cache lacks is what most needs warming.
    throw;
  }
}

}  // namespace wingbeat::engine
