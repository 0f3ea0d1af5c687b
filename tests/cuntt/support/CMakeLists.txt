# Shared by the tests and the benchmarks.
add_library(wingbeat_configurations STATIC configuration.cpp variations.cpp)
target_link_libraries(wingbeat_configurations PUBLIC wingbeat_support wingbeat_translation wingbeat::wingbeat)
target_compile_options(wingbeat_configurations PRIVATE -O1)
set_source_files_properties(variations.cpp PROPERTIES COMPILE_OPTIONS -O0)
