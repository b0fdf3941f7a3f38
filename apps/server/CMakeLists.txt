add_subdirectory(config)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(mayfly-server ${sources})
target_include_directories(mayfly-server PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(mayfly-server PRIVATE MAYFLY_VERSION="${PROJECT_VERSION}")
target_link_libraries(mayfly-server PRIVATE mayfly_http mayfly_net mayfly_config CLI11::CLI11
                      PkgConfig::systemd)
# A sanitizer brings its own allocator.
if(NOT MAYFLY_SANITIZE)
  target_link_libraries(mayfly-server PRIVATE PkgConfig::jemalloc)
  set_property(SOURCE allocator.cpp PROPERTY COMPILE_DEFINITIONS MAYFLY_JEMALLOC)
  target_link_options(mayfly-server PRIVATE LINKER:--no-as-needed)
endif()
