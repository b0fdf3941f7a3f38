# Makes the current folder the library mayfly_<name>. Its include path holds a link to this folder
# alone, so an include of a layer that it does not link fails to compile.
# Further arguments name subfolders that are targets of their own.
function(mayfly_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  foreach(folder ${ARGN})
    list(FILTER sources EXCLUDE REGEX "^${folder}/")
    add_subdirectory(${folder})
  endforeach()
  add_library(mayfly_${name} STATIC ${sources})
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)
  target_include_directories(mayfly_${name} PUBLIC ${view})
endfunction()
