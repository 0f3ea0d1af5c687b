#ifndef WINGBEAT_DISTRIBUTED_H
#define WINGBEAT_DISTRIBUTED_H
#include <mpi.h>
#include "wingbeat.h"
#ifdef __cplusplus
extern "C" {
#endif
typedef struct wingbeat_distributed_options wingbeat_distributed_options;
typedef struct wingbeat_distributed_plan wingbeat_distributed_plan;
typedef struct wingbeat_box {
  int64_t lower[WINGBEAT_MAX_RANK];
  int64_t upper[WINGBEAT_MAX_RANK];
  int64_t strides[WINGBEAT_MAX_RANK];
  int64_t distance;
} wingbeat_box;
WINGBEAT_API wingbeat_status wingbeat_distributed_options_create(wingbeat_distributed_options** options);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_copy(const wingbeat_distributed_options* original,
                                                               wingbeat_distributed_options** options);
WINGBEAT_API void wingbeat_distributed_options_destroy(wingbeat_distributed_options* options);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_device(wingbeat_distributed_options* options,
                                                                     const char* device);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_policy(wingbeat_distributed_options* options,
                                                                     const char* policy);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_time_budget(wingbeat_distributed_options* options,
                                                                          double seconds);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_transport(wingbeat_distributed_options* options,
                                                                        const char* transport);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_transposed(wingbeat_distributed_options* options,
                                                                         int transposed);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_decomposition(wingbeat_distributed_options* options,
                                                                            const char* decomposition);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_compression(wingbeat_distributed_options* options,
                                                                          int32_t bits);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_tolerance(wingbeat_distributed_options* options,
                                                                        double error);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_chunks(wingbeat_distributed_options* options,
                                                                     int32_t chunks);
WINGBEAT_API wingbeat_status wingbeat_distributed_options_set_link(wingbeat_distributed_options* options,
                                                                   double bytes_per_second, double message_seconds);
WINGBEAT_API wingbeat_status wingbeat_distributed_plan_create(const wingbeat_problem* problem, MPI_Comm communicator,
                                                              const wingbeat_box* input, const wingbeat_box* output,
                                                              const wingbeat_distributed_options* options,
                                                              wingbeat_distributed_plan** plan);
WINGBEAT_API void wingbeat_distributed_plan_destroy(wingbeat_distributed_plan* plan);
WINGBEAT_API wingbeat_status wingbeat_distributed_plan_get_box(const wingbeat_distributed_plan* plan,
                                                               wingbeat_operand operand, wingbeat_box* box);
typedef int32_t wingbeat_distributed_attribute;
enum {
  WINGBEAT_DISTRIBUTED_INPUT_BYTES = 600,
  WINGBEAT_DISTRIBUTED_OUTPUT_BYTES = 601,
  WINGBEAT_DISTRIBUTED_DEVICE_BYTES = 602,
  WINGBEAT_DISTRIBUTED_PINNED_BYTES = 603,
  WINGBEAT_DISTRIBUTED_SENT_BYTES = 604,
  WINGBEAT_DISTRIBUTED_SENT_MESSAGES = 605,
  WINGBEAT_DISTRIBUTED_EXCHANGES = 606,
  WINGBEAT_DISTRIBUTED_COMPRESSION = 607,
  WINGBEAT_DISTRIBUTED_ERROR_BOUND = 608,
  WINGBEAT_DISTRIBUTED_DECOMPOSITION = 609,
  WINGBEAT_DISTRIBUTED_DESCRIPTION = 610
};
WINGBEAT_API wingbeat_status wingbeat_distributed_plan_get_text(const wingbeat_distributed_plan* plan,
                                                                wingbeat_distributed_attribute attribute,
                                                                const char** text);
WINGBEAT_API wingbeat_status wingbeat_distributed_plan_get_integer(const wingbeat_distributed_plan* plan,
                                                                   wingbeat_distributed_attribute attribute,
                                                                   int64_t* value);
WINGBEAT_API wingbeat_status wingbeat_distributed_plan_get_real(const wingbeat_distributed_plan* plan,
                                                                wingbeat_distributed_attribute attribute,
                                                                double* value);
WINGBEAT_API wingbeat_status wingbeat_distributed_execute(wingbeat_distributed_plan* plan, const void* input,
                                                          void* output, wingbeat_stream stream);
WINGBEAT_API wingbeat_status wingbeat_distributed_execute_host(wingbeat_distributed_plan* plan, const void* input,
                                                               size_t input_bytes, void* output, size_t output_bytes);
#ifdef __cplusplus
}
#endif
#endif
