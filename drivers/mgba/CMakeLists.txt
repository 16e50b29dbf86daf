find_library(MGBA_LIBRARY mgba REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(cartwright_static PRIVATE ${sources})
target_link_libraries(cartwright_static PUBLIC ${MGBA_LIBRARY})
