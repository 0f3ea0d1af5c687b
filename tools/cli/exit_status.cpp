#include "tools/cli/exit_status.hpp"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <new>
#include <system_error>

#include "engine/files/refuse.hpp"
#include "wingbeat/wingbeat.hpp"

namespace wingbeat::cli {

int exit_status(CLI::App& app, int argc, char** argv, const std::function<void()>& body) {
  constexpr int kFailure = 1;
  constexpr int kBadRequest = 2;
  const auto complain = [&](const char* message, int status) {
    std::fprintf(stderr, "%s: %s\n", app.get_name().c_str(), message);
    return status;
  };
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, which cleans up after itself.
  try {
    app.parse(argc, argv);
    body();
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot print");
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadRequest;
  } catch (const files::Refusal& refusal) {
    return complain(refusal.what(), kBadRequest);
  } catch (const Error& error) {
    return complain(error.what(), error.status() == WINGBEAT_BAD_REQUEST ? kBadRequest : kFailure);
  } catch (const std::bad_alloc&) {
    return complain("out of host memory: transform fewer or smaller arrays at a time", kFailure);
  } catch (const std::exception& error) {
    return complain(error.what(), kFailure);
  }
}

}  // namespace wingbeat::cli
