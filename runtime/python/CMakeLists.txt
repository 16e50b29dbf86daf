# The extension module, an ordinary caller of libcartwright. One binary serves Python 3.11 and later.
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python package needs Python 3.11 or later and its headers. "
                      "On Debian or Ubuntu: sudo apt-get install python3-dev")
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(cartwright_python MODULE ${sources})
target_compile_definitions(cartwright_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(cartwright_python PRIVATE cartwright_shared Python::Module PkgConfig::glib)
set(package ${PROJECT_BINARY_DIR}/python/cartwright)
set_target_properties(cartwright_python PROPERTIES
  OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN/lib)

if(SKBUILD)
  # The package's folder is the prefix. A wheel holds no links, so the library gets one name.
  set_property(TARGET cartwright_shared PROPERTY VERSION)
  set_property(TARGET cartwright_shared PROPERTY SOVERSION)
  install(TARGETS cartwright_python LIBRARY DESTINATION .)
else()
  # PYTHONPATH=build/python gives the same layout, made of links.
  file(MAKE_DIRECTORY ${package}/bin ${package}/share)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cartwright
       cartwright/*.py cartwright/*.pyi cartwright/*.typed cartwright/*.txt)
  foreach(name ${files})
    file(RELATIVE_PATH source ${package} ${CMAKE_CURRENT_SOURCE_DIR}/cartwright/${name})
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ../../../cartwright ${package}/bin/cartwright SYMBOLIC)
  file(CREATE_LINK ../../../checkout ${package}/share/cartwright SYMBOLIC)
endif()
