pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
find_path(LIBRETRO_INCLUDE_DIR libretro.h PATH_SUFFIXES libretro-common REQUIRED)

target_sources(cartwright_static PRIVATE catalog.c driver.c folder.c listing.c process.c)
target_link_libraries(cartwright_static PUBLIC PkgConfig::xxhash)
set_property(SOURCE catalog.c TARGET_DIRECTORY cartwright_static PROPERTY COMPILE_DEFINITIONS
             CW_LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")

file(GLOB worker_sources CONFIGURE_DEPENDS worker/*.c)
add_executable(cartwright-libretro ../support.c folder.c ${worker_sources})
target_include_directories(cartwright-libretro SYSTEM PRIVATE ${LIBRETRO_INCLUDE_DIR})
target_link_libraries(cartwright-libretro PkgConfig::glib PkgConfig::xxhash ${CMAKE_DL_LIBS} m)
# The worker stands in for the core's clock, its fopen and its operator new.
set_target_properties(cartwright-libretro PROPERTIES ENABLE_EXPORTS ON)
set_source_files_properties(worker/video.c PROPERTIES COMPILE_OPTIONS -O3)
if(CARTWRIGHT_SANITIZE)
  # ASan must find the C++ runtime when it starts, or a core's first exception kills the worker.
  target_link_libraries(cartwright-libretro -Wl,--no-as-needed -l:libstdc++.so.6)
endif()
add_dependencies(cartwright_static cartwright-libretro)

if(CARTWRIGHT_TESTS)
  add_library(mock_libretro MODULE ${PROJECT_SOURCE_DIR}/tests/unit/libretro/mock_core.c)
  target_include_directories(mock_libretro SYSTEM PRIVATE ${LIBRETRO_INCLUDE_DIR})
  set_target_properties(mock_libretro PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY
                        ${PROJECT_BINARY_DIR}/test-cores)
  add_dependencies(cartwright_static mock_libretro)
endif()
