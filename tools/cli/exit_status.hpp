#pragma once

#include <CLI/CLI.hpp>
#include <functional>

namespace wingbeat::cli {

// Parses the command line, runs `body`, and reports any failure on stderr. Returns 0, 2 for a bad request or input, and
// 1 for anything else.
int exit_status(CLI::App& app, int argc, char** argv, const std::function<void()>& body);

}  // namespace wingbeat::cli
