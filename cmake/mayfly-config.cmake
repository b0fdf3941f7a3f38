# Gives mayfly::client.
include(CMakeFindDependencyMacro)
find_dependency(OpenSSL 3)
include(${CMAKE_CURRENT_LIST_DIR}/caf.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/mayfly-targets.cmake)
