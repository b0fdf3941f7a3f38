cmake_minimum_required(VERSION 4.4)
project(caf-client LANGUAGES CXX)

set(MAYFLY_GIT_URL "" CACHE STRING "Build Mayfly's client from here instead of finding it installed")
if(MAYFLY_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(mayfly GIT_REPOSITORY ${MAYFLY_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(mayfly)
else()
  find_package(mayfly 0.1 REQUIRED)
endif()

add_executable(caf-client main.cpp)
target_link_libraries(caf-client PRIVATE mayfly::client)
