find_package(nlohmann_json REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(mayfly-cli ${sources})
target_compile_definitions(mayfly-cli PRIVATE MAYFLY_VERSION="${PROJECT_VERSION}")
target_link_libraries(mayfly-cli PRIVATE
  mayfly_resp mayfly::client CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::libedit)
