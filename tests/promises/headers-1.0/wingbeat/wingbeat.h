#ifndef WINGBEAT_WINGBEAT_H
#define WINGBEAT_WINGBEAT_H
#include "deployment.h"
#include "library.h"
#include "plan.h"
#include "problem.h"
#endif
