# Each unit/test_*.c is a cmocka program. The other files in unit/ are what they share.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
file(GLOB programs CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB shared CONFIGURE_DEPENDS unit/*.c)
list(FILTER shared EXCLUDE REGEX "/test_[^/]*$")

add_library(test_support STATIC ${shared})
target_link_libraries(test_support PUBLIC cartwright_static PkgConfig::cmocka)
target_compile_definitions(test_support PUBLIC CW_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_subdirectory(fuzz)
