# Sends the calls that ordering.c wraps through it, in all that links the library.
target_sources(cartwright_static PRIVATE ordering.c)
target_include_directories(cartwright_static SYSTEM BEFORE PUBLIC .)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ordering.c)
file(STRINGS ordering.c wrapped REGEX "^WRAPPED")
list(TRANSFORM wrapped REPLACE "WRAPPED\\((.*)\\).*" "-Wl,--wrap=\\1")
# The linker wants the wrappers even for a program that makes no such call.
target_link_options(cartwright_static INTERFACE ${wrapped} -Wl,--undefined=__wrap_g_mutex_lock)

# The resolver of a cloned function is instrumented, and would run before the sanitizer has started.
set_property(SOURCE ${PROJECT_SOURCE_DIR}/runtime/play/batch_screen.c
             TARGET_DIRECTORY cartwright_static APPEND
             PROPERTY COMPILE_OPTIONS "-Dtarget_clones(...)=unused")
