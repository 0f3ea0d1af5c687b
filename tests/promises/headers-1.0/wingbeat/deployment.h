#ifndef WINGBEAT_DEPLOYMENT_H
#define WINGBEAT_DEPLOYMENT_H
#include "plan.h"
#ifdef __cplusplus
extern "C" {
#endif
typedef struct wingbeat_report wingbeat_report;
typedef int32_t wingbeat_report_attribute;
enum {
  WINGBEAT_REPORT_PROBLEM = 400,
  WINGBEAT_REPORT_MAPPING = 401,
  WINGBEAT_REPORT_STATE = 402,
  WINGBEAT_REPORT_MESSAGE = 403,
  WINGBEAT_REPORT_LINE = 404,
  WINGBEAT_REPORT_NAME = 405,
  WINGBEAT_REPORT_BYTES = 406,
  WINGBEAT_REPORT_LAST_USE = 407,
  WINGBEAT_REPORT_PRODUCER = 408,
  WINGBEAT_REPORT_DIRECTORY = 409,
  WINGBEAT_REPORT_MODE = 410,
  WINGBEAT_REPORT_LIMIT = 411,
  WINGBEAT_REPORT_SECONDS = 412,
  WINGBEAT_REPORT_DEVICE = 413,
  WINGBEAT_REPORT_PREDICTED_SECONDS = 414,
  WINGBEAT_REPORT_DEFAULT_SECONDS = 415,
  WINGBEAT_REPORT_CHOSEN = 416,
  WINGBEAT_REPORT_TOPIC = 417,
  WINGBEAT_REPORT_ADVICE = 418
};
WINGBEAT_API wingbeat_status wingbeat_report_get_count(const wingbeat_report* report, size_t* rows);
WINGBEAT_API wingbeat_status wingbeat_report_get_text(const wingbeat_report* report, size_t row,
                                                      wingbeat_report_attribute attribute, const char** text);
WINGBEAT_API wingbeat_status wingbeat_report_get_integer(const wingbeat_report* report, size_t row,
                                                         wingbeat_report_attribute attribute, int64_t* value);
WINGBEAT_API wingbeat_status wingbeat_report_get_real(const wingbeat_report* report, size_t row,
                                                      wingbeat_report_attribute attribute, double* value);
WINGBEAT_API void wingbeat_report_destroy(wingbeat_report* report);
WINGBEAT_API wingbeat_status wingbeat_manifest_read(const char* path, wingbeat_report** report);
WINGBEAT_API wingbeat_status wingbeat_warm_manifest(const char* path, const wingbeat_options* options);
WINGBEAT_API wingbeat_status wingbeat_warm(const wingbeat_problem* problem, const wingbeat_options* options);
WINGBEAT_API wingbeat_status wingbeat_tune(const wingbeat_problem* problem, const wingbeat_options* options,
                                           wingbeat_report** report);
WINGBEAT_API wingbeat_status wingbeat_plan_measure(const wingbeat_plan* plan, double* seconds);
WINGBEAT_API wingbeat_status wingbeat_tuning_list(wingbeat_report** report);
WINGBEAT_API wingbeat_status wingbeat_tuning_export(const char* path, size_t* count);
WINGBEAT_API wingbeat_status wingbeat_tuning_import(const char* path, size_t* count);
WINGBEAT_API wingbeat_status wingbeat_cache_settings(wingbeat_report** report);
WINGBEAT_API wingbeat_status wingbeat_cache_list(wingbeat_report** report);
WINGBEAT_API wingbeat_status wingbeat_cache_verify(wingbeat_report** report);
WINGBEAT_API wingbeat_status wingbeat_cache_prune(const char* limit, wingbeat_report** report);
WINGBEAT_API wingbeat_status wingbeat_cache_clear(wingbeat_report** report);
typedef int32_t wingbeat_counter;
enum {
  WINGBEAT_COUNTER_HITS = 500,
  WINGBEAT_COUNTER_MISSES = 501,
  WINGBEAT_COUNTER_COMPILES = 502,
  WINGBEAT_COUNTER_COMPILE_SECONDS = 503,
  WINGBEAT_COUNTER_FAULTS = 504
};
WINGBEAT_API wingbeat_status wingbeat_counter_get_integer(wingbeat_counter counter, int64_t* value);
WINGBEAT_API wingbeat_status wingbeat_counter_get_real(wingbeat_counter counter, double* value);
WINGBEAT_API wingbeat_status wingbeat_diagnose(wingbeat_report** report);
#ifdef __cplusplus
}
#endif
#endif
