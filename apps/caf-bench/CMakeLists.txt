add_executable(mayfly-caf-bench main.cpp modes.cpp)
target_include_directories(mayfly-caf-bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(mayfly-caf-bench PRIVATE mayfly_bench mayfly::client CLI11::CLI11)
# With the system's allocator, a third of this client's time is spent on its strings.
if(NOT MAYFLY_SANITIZE)
  target_link_libraries(mayfly-caf-bench PRIVATE PkgConfig::jemalloc)
  target_link_options(mayfly-caf-bench PRIVATE LINKER:--no-as-needed)
endif()
