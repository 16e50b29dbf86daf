pkg_check_modules(libraries REQUIRED IMPORTED_TARGET
  jansson libarchive libcrypto libdeflate libelf libxxhash libzstd lua5.4 sqlite3)
pkg_check_modules(popt REQUIRED IMPORTED_TARGET popt)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  console/*.c profile/*.c actions/*.c store/*.c play/*.c commands/*.c tools/*.c)
target_sources(cartwright_static PRIVATE ${sources})
target_link_libraries(cartwright_static PUBLIC PkgConfig::libraries)
set_property(SOURCE play/play.c TARGET_DIRECTORY cartwright_static
             PROPERTY COMPILE_DEFINITIONS CW_VERSION="${PROJECT_VERSION}")

# libcartwright exports what cartwright.h declares, and nothing else.
file(CONFIGURE OUTPUT library.c CONTENT "#include \"cartwright.h\"\n")
add_library(cartwright_shared SHARED ${CMAKE_CURRENT_BINARY_DIR}/library.c)
target_link_libraries(cartwright_shared PRIVATE
  -Wl,--whole-archive $<TARGET_FILE:cartwright_static> -Wl,--no-whole-archive cartwright_static)
target_link_options(cartwright_shared PRIVATE
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/install/exports.map)
set_target_properties(cartwright_shared PROPERTIES
  OUTPUT_NAME cartwright VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

file(GLOB_RECURSE front CONFIGURE_DEPENDS front/*.c)
list(FILTER front EXCLUDE REGEX "/tls_shim\\.c$")
add_executable(cartwright ${front})
target_link_libraries(cartwright cartwright_static PkgConfig::popt)

# The HTTP server and its page. libcurl is loaded only by --connect.
find_library(civetweb civetweb REQUIRED)
pkg_check_modules(curl REQUIRED libcurl)
target_link_libraries(cartwright ${civetweb})
pkg_check_modules(ssl REQUIRED IMPORTED_TARGET libssl>=3)
add_library(cartwright-tls MODULE front/http/tls_shim.c)
target_link_libraries(cartwright-tls PkgConfig::ssl -Wl,-soname,libssl.so)
# CivetWeb also opens "libcrypto.so", a name that only OpenSSL's development package gives.
add_library(cartwright-crypto MODULE ${CMAKE_CURRENT_BINARY_DIR}/library.c)
target_link_libraries(cartwright-crypto -Wl,--no-as-needed,-soname,libcrypto.so crypto)
add_dependencies(cartwright cartwright-tls cartwright-crypto)
file(GLOB page front/page/*.html front/page/*.css front/page/*.js)
set_source_files_properties(front/page/assets.c PROPERTIES OBJECT_DEPENDS "${page}"
  COMPILE_DEFINITIONS CW_PAGE_DIR="${CMAKE_CURRENT_SOURCE_DIR}/front/page")

# A binary in the build tree finds the profiles, the game and the store through this link.
file(RELATIVE_PATH checkout ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
file(CREATE_LINK ./${checkout} ${PROJECT_BINARY_DIR}/checkout SYMBOLIC)

set_property(SOURCE play/batch_screen.c TARGET_DIRECTORY cartwright_static
             PROPERTY COMPILE_OPTIONS -O3)
option(CARTWRIGHT_PYTHON "Build the Python package, into python/ in the build folder" OFF)
if(CARTWRIGHT_PYTHON)
  add_subdirectory(python)
endif()
