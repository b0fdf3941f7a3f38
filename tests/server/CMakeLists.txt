find_package(nlohmann_json REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)

mayfly_suite(server mayfly_test_support nlohmann_json::nlohmann_json PkgConfig::hiredis
             Threads::Threads)
add_dependencies(server-tests mayfly-server)
target_compile_definitions(server-tests PRIVATE MAYFLY_SERVER="$<TARGET_FILE:mayfly-server>"
                                                MAYFLY_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases.json")
target_compile_definitions(server-tests PRIVATE MAYFLY_DUMPS="${PROJECT_SOURCE_DIR}/tests/store/rdb/dumps")
