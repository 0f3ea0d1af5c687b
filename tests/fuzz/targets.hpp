// What must hold of each parser, whatever bytes it is given. libFuzzer and the seeded tests drive the same functions.
#pragma once

#include <filesystem>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "engine/common/scratch_folder.hpp"

namespace wingbeat::fuzz {

// While it lives, the working directory is a scratch folder that holds the files that seeds name.
class Workbench : public engine::ScratchFolder {
 public:
  Workbench();
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  ~Workbench();

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
};

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  // Whether the input was accepted. It throws if a rule is broken, or if a refusal is not a bad request.
  bool (*run)(const Workbench& bench, std::string_view input);
  Seeds (*seeds)(const Workbench& bench);
};

extern const Target kProblem, kPlanner, kMapping, kCode, kManifest, kNpy, kCache, kTuning, kCufft;
inline const std::vector<const Target*> kTargets{&kProblem,  &kPlanner, &kMapping, &kCode,
                                                 &kManifest, &kNpy,     &kCache,   &kTuning,
#ifdef WINGBEAT_FUZZES_CUFFT
                                                 &kCufft
#endif
};

// A few edits that know of words and numbers, and borrow from `seeds`.
std::string mutated(std::string input, const Seeds& seeds, std::mt19937_64& random);

}  // namespace wingbeat::fuzz
