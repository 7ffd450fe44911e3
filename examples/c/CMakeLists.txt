cmake_minimum_required(VERSION 3.18)
project(flowmat_example C)

find_package(Vulkan REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(FLOWMAT REQUIRED IMPORTED_TARGET flowmat)

option(FLOWMAT_STATIC "Link flowmat into the program" OFF)
if(FLOWMAT_STATIC)
  # Given both libraries the linker takes the shared one, so the archive is named by its path.
  find_library(FLOWMAT_ARCHIVE libflowmat.a HINTS ${FLOWMAT_LIBRARY_DIRS} REQUIRED)
  list(REMOVE_ITEM FLOWMAT_STATIC_LIBRARIES flowmat)
  set_property(TARGET PkgConfig::FLOWMAT PROPERTY INTERFACE_LINK_LIBRARIES
               ${FLOWMAT_ARCHIVE} ${FLOWMAT_STATIC_LIBRARIES})
endif()

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)

add_library(engine STATIC camera.c compute.c engine.c images.c passes.c)
target_include_directories(engine PUBLIC .)
target_compile_definitions(engine PUBLIC EXAMPLE_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(engine PUBLIC Vulkan::Vulkan m)

foreach(name deferred forward refraction)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE engine PkgConfig::FLOWMAT)
endforeach()

# The deferred host's own shaders become arrays in headers.
find_program(GLSLANG glslangValidator REQUIRED)
foreach(name lighting taa)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/shaders/${name}.comp)
  add_custom_command(OUTPUT ${name}.comp.h DEPENDS ${source}
                     COMMAND ${GLSLANG} --quiet -V --vn ${name}_spirv -o ${name}.comp.h ${source})
  target_sources(deferred PRIVATE ${name}.comp.h)
endforeach()
target_sources(deferred PRIVATE boat.c)
target_include_directories(deferred PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
