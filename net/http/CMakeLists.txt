find_package(nlohmann_json REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(ssl REQUIRED IMPORTED_TARGET openssl)
find_file(CHART_LIBRARY chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

# The assembler reads the page's files, which no compiler cache sees, so their hash is a definition.
file(GLOB page_files CONFIGURE_DEPENDS page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files} ${CHART_LIBRARY})
foreach(file ${page_files} ${CHART_LIBRARY})
  file(SHA1 ${file} file_hash)
  string(SHA1 page_hash "${page_hash}${file_hash}")
endforeach()
set_property(SOURCE page_files.cpp PROPERTY COMPILE_DEFINITIONS
  MAYFLY_PAGE="${CMAKE_CURRENT_SOURCE_DIR}/page" MAYFLY_CHART_LIBRARY="${CHART_LIBRARY}"
  MAYFLY_PAGE_HASH="${page_hash}")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(mayfly_http STATIC ${sources})
target_compile_definitions(mayfly_http PRIVATE MAYFLY_VERSION="${PROJECT_VERSION}")
target_link_libraries(mayfly_http PUBLIC mayfly_net PRIVATE absl::strings nlohmann_json::nlohmann_json
                      PkgConfig::httplib PkgConfig::prometheus PkgConfig::ssl)
