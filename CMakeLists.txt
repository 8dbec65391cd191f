cmake_minimum_required(VERSION 3.22)
project(geflow VERSION 0.1.0 LANGUAGES C)

option(GE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GE_WERROR "Treat compiler warnings as errors" OFF)
set(GE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers
                    $<$<BOOL:${GE_WERROR}>:-Werror>)
if(GE_SANITIZE)
  add_compile_options(-fsanitize=${GE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GE_SANITIZE})
endif()

include(third_party/dependencies.cmake)

# The public headers: all that one folder may see of another.
add_library(ge_headers INTERFACE)
target_include_directories(ge_headers INTERFACE ge/include dsl/include)
target_link_libraries(ge_headers INTERFACE PkgConfig::GLIB)

add_library(geflow SHARED geflow.c)
add_library(geflow::geflow ALIAS geflow)
set_target_properties(geflow PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(geflow PUBLIC $<BUILD_INTERFACE:ge_headers>)
target_link_options(geflow PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions)

# A part of the library, from the C files that match the given patterns.
function(ge_add_part name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} OBJECT ${sources})
  target_compile_options(${name} PRIVATE -fno-semantic-interposition)
  target_link_libraries(${name} PUBLIC ge_headers m)
  target_link_libraries(geflow PRIVATE ${name})
  set_property(GLOBAL APPEND PROPERTY GE_PARTS ${name})
endfunction()

add_subdirectory(ge)
add_subdirectory(dsl)
add_subdirectory(passes)
add_subdirectory(engines)
add_subdirectory(fakes)
add_subdirectory(bench)
add_subdirectory(cli)
add_subdirectory(examples)
include(cmake/install.cmake)

if(GE_BUILD_TESTS)
  enable_language(CXX)
  enable_testing()
  find_package(GTest REQUIRED)
  add_subdirectory(st)
  add_subdirectory(ut)
endif()
