mayfly_suite(config mayfly_test_support mayfly_config)
add_dependencies(config-tests mayfly-server)
target_compile_definitions(config-tests PRIVATE MAYFLY_SERVER="$<TARGET_FILE:mayfly-server>")
