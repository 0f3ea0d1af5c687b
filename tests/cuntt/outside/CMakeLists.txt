# A project written for cuButterfly, which knows nothing of Wingbeat.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)

find_package(cuButterfly 0.6 CONFIG REQUIRED)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

if(TARGET CUDA::cudart)
  add_executable(every-name every_name.cpp)
  target_compile_options(every-name PRIVATE -Wall -Wextra -Wshadow -Wconversion -pedantic -Werror)
  target_link_libraries(every-name PRIVATE cuButterfly::cuButterfly)
endif()
