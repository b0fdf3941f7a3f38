# Each folder here is one program.
file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(program ${programs})
  cmake_path(GET program PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
