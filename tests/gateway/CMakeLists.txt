mayfly_suite(gateway mayfly_test_support mayfly::client)
target_compile_definitions(gateway-tests PRIVATE
  SERVER_PROGRAM="$<TARGET_FILE:mayfly-server>" CLI_PROGRAM="$<TARGET_FILE:mayfly-cli>")
add_dependencies(gateway-tests mayfly-server mayfly-cli)
