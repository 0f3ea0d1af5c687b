# NumPy's files and number formats. The engine reads bases with it, and the command its input and output.
add_library(wingbeat_npy STATIC convert.cpp dtype.cpp files.cpp npy.cpp npy_header.cpp)
target_include_directories(wingbeat_npy PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(wingbeat_npy PUBLIC ${wingbeat_fmt})
