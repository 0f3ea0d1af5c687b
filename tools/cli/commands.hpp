#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wingbeat/wingbeat.hpp"

namespace wingbeat::cli {

struct PlanRequest {
  std::string problem;
  std::optional<std::string> device;
  std::optional<std::string> mapping;
  std::optional<std::string> architecture;

  Options options() const {
    Options options;
    if (device) options.device(*device);
    if (mapping) options.mapping(*mapping);
    if (architecture) options.architecture(*architecture);
    return options;
  }
};

struct RunRequest {
  PlanRequest plan;
  std::string input_path;
  std::string output_path;
  std::vector<int> axes;
};

struct ExplainRequest {
  PlanRequest plan;
  bool source = false;
  bool candidates = false;
};

struct WarmRequest {
  PlanRequest plan;  // Its device or its architectures.
  std::string manifest;
  int jobs = 0;
  bool shared = false;
};

struct CacheRequest {
  std::string action;
  std::optional<std::string> limit;
};

void warm(const WarmRequest& request);
void look_after_cache(const CacheRequest& request);
void run(const RunRequest& request);
void explain(const ExplainRequest& request);
void doctor();

}  // namespace wingbeat::cli
