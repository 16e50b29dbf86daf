# What `cmake --install` and the Debian package hold. The binaries find the rest by these relative
# paths, so the folders are fixed and the prefix can be moved.
set(top ${PROJECT_SOURCE_DIR})
set(here ${CMAKE_CURRENT_BINARY_DIR})

install(TARGETS cartwright RUNTIME DESTINATION bin)
set_target_properties(cartwright_shared PROPERTIES EXPORT_NAME cartwright)
install(TARGETS cartwright_shared EXPORT cartwright LIBRARY DESTINATION lib
        INCLUDES DESTINATION include)
install(TARGETS cartwright-libretro cartwright-tls cartwright-crypto
        DESTINATION libexec/cartwright)
install(DIRECTORY ${top}/runtime/include/ DESTINATION include)
install(DIRECTORY ${top}/profiles DESTINATION share/cartwright)
install(DIRECTORY ${top}/scripts/play DESTINATION share/cartwright/scripts)
file(GLOB games CONFIGURE_DEPENDS ${top}/tests/carts/*.gb ${top}/tests/carts/*.gba
     ${top}/tests/carts/*.nes)
install(FILES ${games} DESTINATION share/cartwright/tests/carts)
if(SKBUILD)
  return()
endif()

include(CMakePackageConfigHelpers)
install(EXPORT cartwright NAMESPACE cartwright:: FILE cartwright-config.cmake
        DESTINATION lib/cmake/cartwright)
write_basic_package_version_file(cartwright-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${here}/cartwright-config-version.cmake DESTINATION lib/cmake/cartwright)
configure_file(cartwright.pc.in cartwright.pc @ONLY)
install(FILES ${here}/cartwright.pc DESTINATION lib/pkgconfig)

add_custom_command(OUTPUT cartwright.1.gz DEPENDS cartwright
                   COMMAND cartwright manual > cartwright.1 COMMAND gzip -9nf cartwright.1)
add_custom_target(manual ALL DEPENDS cartwright.1.gz)
install(FILES ${here}/cartwright.1.gz DESTINATION share/man/man1)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME cartwright)
install(FILES completion.zsh DESTINATION share/zsh/vendor-completions RENAME _cartwright)
install(FILES completion.fish DESTINATION share/fish/vendor_completions.d RENAME cartwright.fish)
install(FILES ${top}/README.md ${top}/CHANGELOG.md DESTINATION share/doc/cartwright)
install(FILES ${top}/LICENSE DESTINATION share/doc/cartwright RENAME copyright)
install(DIRECTORY ${top}/docs DESTINATION share/doc/cartwright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Cartwright project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The command, the C library and its headers, game profiles, and a game to try.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION games)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is loaded at run time, and so is not seen in the binaries.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libcurl4)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libretro-gambatte)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ffmpeg, libretro-nestopia")
include(CPack)
