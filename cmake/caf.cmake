# Finds CAF 0.17, which ships no CMake package, as the target mayfly::caf.
# Installed with Mayfly's own package. For a CAF in an unusual place, set CMAKE_PREFIX_PATH.
if(TARGET mayfly::caf)
  return()
endif()

find_package(Threads REQUIRED)
find_path(CAF_INCLUDE_DIR caf/config.hpp REQUIRED)
find_library(CAF_CORE_LIBRARY caf_core REQUIRED)
find_library(CAF_IO_LIBRARY caf_io REQUIRED)

file(STRINGS ${CAF_INCLUDE_DIR}/caf/config.hpp mayfly_caf_version REGEX "^#define CAF_VERSION ")
if(NOT mayfly_caf_version MATCHES " 17[0-9][0-9]$")
  message(FATAL_ERROR "Mayfly needs CAF 0.17, but ${CAF_INCLUDE_DIR} has ${mayfly_caf_version}")
endif()

add_library(mayfly::caf INTERFACE IMPORTED GLOBAL)
target_include_directories(mayfly::caf INTERFACE ${CAF_INCLUDE_DIR})
target_link_libraries(mayfly::caf INTERFACE ${CAF_IO_LIBRARY} ${CAF_CORE_LIBRARY} Threads::Threads)
