find_package(benchmark REQUIRED)

add_executable(mayfly-order-bench main.cpp)
target_include_directories(mayfly-order-bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(mayfly-order-bench PRIVATE benchmark::benchmark)
