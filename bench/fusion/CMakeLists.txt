add_executable(wingbeat-fusion main.cpp ../cufft_plan.cpp ../stopwatch.cpp)
target_link_libraries(wingbeat-fusion PRIVATE wingbeat_bench_core CLI11::CLI11 CUDA::cufft CUDA::cudart_static)
target_compile_options(wingbeat-fusion PRIVATE -O1)
