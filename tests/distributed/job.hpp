// Distributed plans run on the test device, and judged on every rank alike so that no rank stops alone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wingbeat/distributed.hpp"

namespace wingbeat::testing {

int world_rank();
int world_size();

// The test device, and the transport that WINGBEAT_TEST_TRANSPORT names.
distributed::Options job_options();

// Packed, and the same on every rank. For an inverse rfft it is the spectrum of real data.
std::vector<double> job_input(const Problem& problem, uint64_t seed = 0);

// Deals `input` out, executes, and gathers the output on every rank. It checks that the output's gaps stay as they
// were.
std::vector<double> run_job(distributed::Plan& plan, const Problem& problem, const std::vector<double>& input,
                            MPI_Comm ranks = MPI_COMM_WORLD);

// Holds the result to the documented bound, against FFTW and against one device, and returns its error.
double check_job(distributed::Plan& plan, const Problem& problem, MPI_Comm ranks = MPI_COMM_WORLD);

}  // namespace wingbeat::testing
