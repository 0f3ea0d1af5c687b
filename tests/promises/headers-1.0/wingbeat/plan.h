#ifndef WINGBEAT_PLAN_H
#define WINGBEAT_PLAN_H
#include "problem.h"
#ifdef __cplusplus
extern "C" {
#endif
typedef struct wingbeat_options wingbeat_options;
WINGBEAT_API wingbeat_status wingbeat_options_create(wingbeat_options** options);
WINGBEAT_API wingbeat_status wingbeat_options_copy(const wingbeat_options* original, wingbeat_options** options);
WINGBEAT_API void wingbeat_options_destroy(wingbeat_options* options);
WINGBEAT_API wingbeat_status wingbeat_options_set_device(wingbeat_options* options, const char* device);
WINGBEAT_API wingbeat_status wingbeat_options_set_mapping(wingbeat_options* options, const char* mapping);
WINGBEAT_API wingbeat_status wingbeat_options_set_architecture(wingbeat_options* options, const char* architecture);
WINGBEAT_API wingbeat_status wingbeat_options_set_policy(wingbeat_options* options, const char* policy);
WINGBEAT_API wingbeat_status wingbeat_options_set_time_budget(wingbeat_options* options, double seconds);
WINGBEAT_API wingbeat_status wingbeat_options_set_jobs(wingbeat_options* options, int32_t jobs);
WINGBEAT_API wingbeat_status wingbeat_options_set_shared(wingbeat_options* options, int shared);
typedef void (*wingbeat_progress_callback)(void* context, const char* stage, int64_t done, int64_t total);
WINGBEAT_API wingbeat_status wingbeat_options_set_progress_callback(wingbeat_options* options,
                                                                    wingbeat_progress_callback callback, void* context);
typedef struct wingbeat_plan wingbeat_plan;
WINGBEAT_API wingbeat_status wingbeat_plan_create(const wingbeat_problem* problem, const wingbeat_options* options,
                                                  wingbeat_plan** plan);
WINGBEAT_API wingbeat_status wingbeat_plan_preview(const wingbeat_problem* problem, const wingbeat_options* options,
                                                   wingbeat_plan** plan);
WINGBEAT_API wingbeat_status wingbeat_plan_export(const wingbeat_plan* plan, const void** bytes, size_t* size);
WINGBEAT_API wingbeat_status wingbeat_plan_import(const wingbeat_problem* problem, const wingbeat_options* options,
                                                  const void* bytes, size_t size, wingbeat_plan** plan);
WINGBEAT_API void wingbeat_plan_destroy(wingbeat_plan* plan);
typedef int32_t wingbeat_plan_attribute;
enum {
  WINGBEAT_PLAN_PROBLEM = 300,
  WINGBEAT_PLAN_DEVICE = 301,
  WINGBEAT_PLAN_ARCHITECTURE = 302,
  WINGBEAT_PLAN_INPUT_BYTES = 303,
  WINGBEAT_PLAN_OUTPUT_BYTES = 304,
  WINGBEAT_PLAN_WORKSPACE_BYTES = 305,
  WINGBEAT_PLAN_MAPPING = 306,
  WINGBEAT_PLAN_ORIGIN = 307,
  WINGBEAT_PLAN_REASON = 308,
  WINGBEAT_PLAN_PREDICTED_SECONDS = 309,
  WINGBEAT_PLAN_DESCRIPTION = 310,
  WINGBEAT_PLAN_SOURCE = 311,
  WINGBEAT_PLAN_TABLE_SECONDS = 312,
  WINGBEAT_PLAN_FILTER_BYTES = 320,
  WINGBEAT_PLAN_PREPARED_FILTER_BYTES = 321,
  WINGBEAT_PLAN_FILTER_WORKSPACE_BYTES = 322
};
WINGBEAT_API wingbeat_status wingbeat_plan_get_text(const wingbeat_plan* plan, wingbeat_plan_attribute attribute,
                                                    const char** text);
WINGBEAT_API wingbeat_status wingbeat_plan_get_integer(const wingbeat_plan* plan, wingbeat_plan_attribute attribute,
                                                       int64_t* value);
WINGBEAT_API wingbeat_status wingbeat_plan_get_real(const wingbeat_plan* plan, wingbeat_plan_attribute attribute,
                                                    double* value);
WINGBEAT_API wingbeat_status wingbeat_plan_get_candidates(const wingbeat_plan* plan, const char* const** mappings,
                                                          size_t* count);
struct CUstream_st;
typedef struct CUstream_st* wingbeat_stream;
WINGBEAT_API wingbeat_status wingbeat_execute(const wingbeat_plan* plan, const void* input, void* output,
                                              void* workspace, size_t workspace_bytes, wingbeat_stream stream);
WINGBEAT_API wingbeat_status wingbeat_prepare_filter(const wingbeat_plan* plan, const void* filter, void* prepared,
                                                     void* workspace, size_t workspace_bytes, wingbeat_stream stream);
typedef struct wingbeat_binding {
  wingbeat_operand operand;
  const void* pointer;
  size_t bytes;
} wingbeat_binding;
WINGBEAT_API wingbeat_status wingbeat_execute_bound(const wingbeat_plan* plan, const wingbeat_binding* bindings,
                                                    size_t count, wingbeat_stream stream);
WINGBEAT_API wingbeat_status wingbeat_execute_host(const wingbeat_plan* plan, const wingbeat_binding* bindings,
                                                   size_t count);
#ifdef __cplusplus
}
#endif
#endif
