add_library(mayfly_soak_checks STATIC feed_record.cpp linearizability.cpp model.cpp)
target_link_libraries(mayfly_soak_checks PUBLIC mayfly_test_support)
target_compile_options(mayfly_soak_checks PRIVATE -O1)
add_subdirectory(checks)

find_package(OpenSSL REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
add_executable(mayfly-soak bystanders.cpp caf_line.cpp ledger.cpp life.cpp line.cpp main.cpp
               orders.cpp round.cpp tls_line.cpp ../durability/workload.cpp)
set_target_properties(mayfly-soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(mayfly-soak PRIVATE mayfly_soak_checks mayfly::client CLI11::CLI11 OpenSSL::SSL
                      PkgConfig::httplib)
set_property(SOURCE main.cpp PROPERTY COMPILE_DEFINITIONS
             MAYFLY_SERVER="$<TARGET_FILE:mayfly-server>")
add_dependencies(mayfly-soak mayfly-server)

add_test(NAME soak COMMAND mayfly-soak --seconds 15 --seed 1 --pace 200)
set_tests_properties(soak PROPERTIES TIMEOUT 600)
