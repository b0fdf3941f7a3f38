find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(libcuckoo REQUIRED)
find_package(spdlog REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

include(${CMAKE_CURRENT_LIST_DIR}/caf.cmake)

# Lua's C++ build raises errors as exceptions. Its modules' pkg-config files would link the C build.
pkg_check_modules(lua REQUIRED IMPORTED_TARGET lua5.1-c++)
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto)
find_library(LUA_CJSON_LIBRARY lua5.1-cjson REQUIRED)
find_library(LUA_BITOP_LIBRARY lua5.1-bitop REQUIRED)

# For dumps of Redis: their compression and their CRC-64.
pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
