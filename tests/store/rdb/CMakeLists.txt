mayfly_suite(rdb mayfly_test_simulation)
target_compile_definitions(rdb-tests PRIVATE MAYFLY_DUMPS="${CMAKE_CURRENT_SOURCE_DIR}/dumps")
