add_executable(wingbeat-precision-bench main.cpp ../stopwatch.cpp)
target_link_libraries(wingbeat-precision-bench PRIVATE wingbeat_bench_core CUDA::cudart_static)
