cmake_minimum_required(VERSION 3.18)
project(flowmat_c_tests C CXX)

add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wall$<SEMICOLON>-Wextra$<SEMICOLON>-Wpedantic$<SEMICOLON>-Werror>)
set(EXAMPLES ${CMAKE_CURRENT_SOURCE_DIR}/../../examples/c)
add_subdirectory(${EXAMPLES} example)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(FLOWMAT REQUIRED IMPORTED_TARGET flowmat)

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
link_libraries(engine PkgConfig::FLOWMAT Threads::Threads)

foreach(name baking every_call faults lighting live_water scenes target_options threads)
  add_executable(${name} ${name}.c)
endforeach()

add_executable(memory memory.c vma_implementation.cpp ${EXAMPLES}/vma_allocator.c)
target_include_directories(memory SYSTEM PRIVATE ${VMA_INCLUDE_DIRECTORY})

add_executable(refraction_without_msaa ${EXAMPLES}/refraction.c)
target_compile_definitions(refraction_without_msaa PRIVATE SAMPLES=VK_SAMPLE_COUNT_1_BIT)

get_target_property(DEFERRED_INCLUDES deferred INCLUDE_DIRECTORIES)
add_executable(captured_deferred capture.c ${EXAMPLES}/deferred.c ${EXAMPLES}/boat.c)
add_dependencies(captured_deferred deferred)
target_include_directories(captured_deferred PRIVATE ${DEFERRED_INCLUDES})
target_link_libraries(captured_deferred PRIVATE ${CMAKE_DL_LIBS} -Wl,--wrap=engine_begin_frame
                      -Wl,--wrap=vkGetPhysicalDeviceProperties)

add_executable(old_header old_header.c)
add_executable(old_header_forward ${EXAMPLES}/forward.c)
foreach(name old_header old_header_forward)
  target_include_directories(${name} BEFORE PRIVATE ../fixtures/header_0_1)
endforeach()

# The same programs once more, which fail at their exit if they leaked.
foreach(source ${EXAMPLES}/forward.c baking.c every_call.c faults.c scenes.c)
  get_filename_component(name ${source} NAME_WE)
  add_executable(leak_check_${name} ${source} leak_check.c)
  target_link_libraries(leak_check_${name} PRIVATE -fsanitize=leak)
endforeach()
