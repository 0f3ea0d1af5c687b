// The names of the files that a command writes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wingbeat::cli {

// Refuses a name whose extension promises another format than `extension`, such as ".npy".
void check_extension(const std::string& path, std::string_view extension);

// Refuses a second output, which `option` names, if it would replace one of the command's `other_files`.
void check_own_file(const std::string& path, std::string_view option, const std::vector<std::string>& other_files);

}  // namespace wingbeat::cli
