# Everything behind the C ABI. The tests and the benchmark link it directly.
file(GLOB engine_sources CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/cache/*.cpp common/*.cpp math/*.cpp problem/*.cpp plan/*.cpp emit/*.cpp runtime/*.cpp)
add_library(wingbeat_engine STATIC ${engine_sources})
target_include_directories(wingbeat_engine PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(wingbeat_engine PUBLIC wingbeat_npy fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(device)
add_subdirectory(api)
