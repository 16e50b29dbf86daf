cmake_minimum_required(VERSION 3.22)
project(cartwright VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A runtime through which programs play cartridge games")

option(CARTWRIGHT_TESTS "Build the unit tests" ON)
option(CARTWRIGHT_WERROR "Treat warnings as errors" OFF)
set(CARTWRIGHT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The library finds its worker beside itself, so every binary lands in one folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra $<$<BOOL:${CARTWRIGHT_WERROR}>:-Werror>)
if(CARTWRIGHT_SANITIZE)
  add_compile_options(-fsanitize=${CARTWRIGHT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CARTWRIGHT_SANITIZE})
endif()
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include)

find_package(PkgConfig REQUIRED)
pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0)

# Everything but the front ends. The shared library, the command and the tests are made from it.
add_library(cartwright_static STATIC drivers/support.c)
target_link_libraries(cartwright_static PUBLIC PkgConfig::glib ${CMAKE_DL_LIBS} m)
add_subdirectory(drivers/mgba)
add_subdirectory(drivers/libretro)
add_subdirectory(runtime)
add_subdirectory(runtime/install)
if(CARTWRIGHT_SANITIZE STREQUAL thread)
  add_subdirectory(tests/tsan)
endif()

if(CARTWRIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
