#ifndef WINGBEAT_PROBLEM_H
#define WINGBEAT_PROBLEM_H
#include "library.h"
#include "statistics.h"
#ifdef __cplusplus
extern "C" {
#endif
typedef struct wingbeat_problem wingbeat_problem;
#define WINGBEAT_MAX_RANK 8
WINGBEAT_API wingbeat_status wingbeat_problem_create(const char* text, wingbeat_problem** problem);
typedef int32_t wingbeat_attachment_kind;
enum {
  WINGBEAT_LOAD_CODE = 1,
  WINGBEAT_STORE_CODE = 2,
  WINGBEAT_WINDOW = 3
};
typedef struct wingbeat_attachment {
  wingbeat_attachment_kind kind;
  const void* data;
  size_t bytes;
} wingbeat_attachment;
WINGBEAT_API wingbeat_status wingbeat_problem_create_with(const char* text, const wingbeat_attachment* attachments,
                                                          size_t count, wingbeat_problem** problem);
WINGBEAT_API wingbeat_status wingbeat_problem_derive(const wingbeat_problem* base, const char* options,
                                                     wingbeat_problem** problem);
WINGBEAT_API void wingbeat_problem_destroy(wingbeat_problem* problem);
WINGBEAT_API wingbeat_status wingbeat_problem_has_option(const wingbeat_problem* problem, const char* name, int* given);
typedef int32_t wingbeat_problem_attribute;
enum {
  WINGBEAT_PROBLEM_TEXT = 100,
  WINGBEAT_PROBLEM_OPERATOR = 101,
  WINGBEAT_PROBLEM_TYPE = 102,
  WINGBEAT_PROBLEM_COMPUTE_TYPE = 103,
  WINGBEAT_PROBLEM_SHAPE = 104,
  WINGBEAT_PROBLEM_BATCH = 105,
  WINGBEAT_PROBLEM_TRANSFORM_COUNT = 106,
  WINGBEAT_PROBLEM_INVERSE = 107,
  WINGBEAT_PROBLEM_IN_PLACE = 108,
  WINGBEAT_PROBLEM_MODULI = 109,
  WINGBEAT_PROBLEM_ROOTS = 110,
  WINGBEAT_PROBLEM_VIA = 120,
  WINGBEAT_PROBLEM_MODE = 121,
  WINGBEAT_PROBLEM_CORRELATE = 122,
  WINGBEAT_PROBLEM_FILTER_COUNT = 123,
  WINGBEAT_PROBLEM_ACCURACY = 140,
  WINGBEAT_PROBLEM_INSTRUMENTED = 141
};
WINGBEAT_API wingbeat_status wingbeat_problem_get_text(const wingbeat_problem* problem,
                                                       wingbeat_problem_attribute attribute, const char** text);
WINGBEAT_API wingbeat_status wingbeat_problem_get_integer(const wingbeat_problem* problem,
                                                          wingbeat_problem_attribute attribute, int64_t* value);
WINGBEAT_API wingbeat_status wingbeat_problem_get_list(const wingbeat_problem* problem,
                                                       wingbeat_problem_attribute attribute, const int64_t** values,
                                                       size_t* count);
typedef int32_t wingbeat_operand;
enum {
  WINGBEAT_INPUT = 1,
  WINGBEAT_OUTPUT = 2,
  WINGBEAT_WORKSPACE = 3,
  WINGBEAT_FILTER = 4,
  WINGBEAT_PREPARED_FILTER = 5,
  WINGBEAT_STATISTICS = 6,
  WINGBEAT_SCALES = 7,
  WINGBEAT_ARRAY_ARGUMENT = 1024,
  WINGBEAT_SCALAR_ARGUMENT = 2048
};
#define WINGBEAT_MAX_ARGUMENTS 8
typedef int32_t wingbeat_operand_attribute;
enum {
  WINGBEAT_OPERAND_SHAPE = 200,
  WINGBEAT_OPERAND_STRIDES = 201,
  WINGBEAT_OPERAND_DISTANCES = 202,
  WINGBEAT_OPERAND_COMPLEX = 203,
  WINGBEAT_OPERAND_ELEMENT_BYTES = 204,
  WINGBEAT_OPERAND_FIRST_BYTE = 205,
  WINGBEAT_OPERAND_BYTES = 206,
  WINGBEAT_OPERAND_TYPE = 207
};
WINGBEAT_API wingbeat_status wingbeat_operand_get_text(const wingbeat_problem* problem, wingbeat_operand operand,
                                                       wingbeat_operand_attribute attribute, const char** text);
WINGBEAT_API wingbeat_status wingbeat_operand_get_integer(const wingbeat_problem* problem, wingbeat_operand operand,
                                                          wingbeat_operand_attribute attribute, int64_t* value);
WINGBEAT_API wingbeat_status wingbeat_operand_get_list(const wingbeat_problem* problem, wingbeat_operand operand,
                                                       wingbeat_operand_attribute attribute, const int64_t** values,
                                                       size_t* count);
#ifdef __cplusplus
}
#endif
#endif
