find_library(MGBA_LIBRARY mgba REQUIRED)
pkg_check_modules(mgba_xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(cartwright_static PRIVATE ${sources})
target_link_libraries(cartwright_static PUBLIC ${MGBA_LIBRARY} PkgConfig::mgba_xxhash)

# Tracking variables through the inlined interpreters doubles the time of a sanitized build.
if(CARTWRIGHT_SANITIZE)
  file(GLOB interpreters gb/interpreter.c gba/lane/*.c)
  set_source_files_properties(${interpreters} TARGET_DIRECTORY cartwright_static
                              PROPERTIES COMPILE_OPTIONS -g1)
endif()
