/* The checks of these programs, which are C or C++ and link nothing but the library. A failure ends the program. */
#ifndef WINGBEAT_TESTS_PROMISES_EXPECT_H
#define WINGBEAT_TESTS_PROMISES_EXPECT_H

/* NOLINTBEGIN: this header is C. */
#include <stdio.h>
#include <stdlib.h>
#include <wingbeat/wingbeat.h>

static inline void expect_at(int holds, const char* condition, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: expected %s\nThe library's last error: %s\n", file, line, condition, wingbeat_last_error());
  exit(1);
}

static inline int is_near(double value, double expected) { return value - expected < 1e-4 && expected - value < 1e-4; }

#define EXPECT(...) expect_at((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define SUCCEEDS(call) EXPECT((call) == WINGBEAT_SUCCESS)
/* NOLINTEND */

#endif
