file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
add_library(mayfly_bench STATIC ${sources})
target_link_libraries(mayfly_bench PUBLIC mayfly_resp PRIVATE mayfly::client)
target_include_directories(mayfly_bench PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(mayfly_bench PRIVATE XXH_INLINE_ALL)
# The client has to outrun the server; -O3 vectorises the comparison of replies.
target_compile_options(mayfly_bench PRIVATE $<$<CONFIG:Release>:-O3>)

add_executable(mayfly-bench main.cpp)
target_link_libraries(mayfly-bench PRIVATE mayfly_bench CLI11::CLI11)
target_compile_definitions(mayfly-bench PRIVATE MAYFLY_VERSION="${PROJECT_VERSION}")
