find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)

# It carries the little that it needs of resp/, so that its users link only it, CAF and OpenSSL.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(encoding buffer.cpp numbers.cpp reader.cpp writer.cpp)
list(TRANSFORM encoding PREPEND ${PROJECT_SOURCE_DIR}/resp/)
add_library(mayfly_client STATIC ${sources} ${encoding})
add_library(mayfly::client ALIAS mayfly_client)

file(GLOB headers CONFIGURE_DEPENDS include/mayfly/*.h)
target_sources(mayfly_client PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
target_include_directories(mayfly_client PRIVATE ${PROJECT_SOURCE_DIR})
# Gives that part a namespace of its own, since the programs here link resp/ too.
target_compile_definitions(mayfly_client PRIVATE resp=client_resp)
target_compile_features(mayfly_client PUBLIC cxx_std_23)
target_link_libraries(mayfly_client
  PUBLIC mayfly::caf
  PRIVATE OpenSSL::SSL $<BUILD_INTERFACE:fmt::fmt-header-only> $<BUILD_INTERFACE:FastFloat::fast_float>)
set_target_properties(mayfly_client PROPERTIES EXPORT_NAME client POSITION_INDEPENDENT_CODE ON)
