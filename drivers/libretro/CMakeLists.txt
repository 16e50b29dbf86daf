pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
find_path(LIBRETRO_INCLUDE_DIR libretro.h PATH_SUFFIXES libretro-common REQUIRED)

target_sources(cartwright_static PRIVATE catalog.c driver.c folder.c process.c)
target_link_libraries(cartwright_static PUBLIC PkgConfig::xxhash)
set_property(SOURCE catalog.c TARGET_DIRECTORY cartwright_static PROPERTY COMPILE_DEFINITIONS
             CW_LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")

add_executable(cartwright-libretro
  ../support.c folder.c worker/any_core.c worker/clock.c worker/environment.c worker/gambatte.c
  worker/gambatte_battery.c worker/gambatte_idle.c worker/gambatte_objects.c
  worker/gambatte_state.c worker/host.c worker/main.c worker/memory_map.c worker/video.c)
target_include_directories(cartwright-libretro SYSTEM PRIVATE ${LIBRETRO_INCLUDE_DIR})
target_link_libraries(cartwright-libretro PkgConfig::glib PkgConfig::xxhash ${CMAKE_DL_LIBS} m)
# The worker stands in for the core's clock and its operator new.
set_target_properties(cartwright-libretro PROPERTIES ENABLE_EXPORTS ON)
set_source_files_properties(worker/video.c PROPERTIES COMPILE_OPTIONS -O3)
if(CARTWRIGHT_SANITIZE)
  # ASan must find the C++ runtime when it starts, or a core's first exception kills the worker.
  target_link_libraries(cartwright-libretro -Wl,--no-as-needed -l:libstdc++.so.6)
endif()
add_dependencies(cartwright_static cartwright-libretro)
install(TARGETS cartwright-libretro RUNTIME DESTINATION libexec/cartwright)
