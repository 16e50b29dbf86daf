# The targets run as a seeded property test and, where clang has instrumented the build, under
# libFuzzer.
file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
add_library(fuzz_targets STATIC target.c ${targets} ${PROJECT_SOURCE_DIR}/runtime/front/rpc.c)
target_link_libraries(fuzz_targets PUBLIC test_support)

add_executable(test_properties test_properties.c)
target_link_libraries(test_properties fuzz_targets)
add_test(NAME test_properties COMMAND test_properties)

add_library(libfuzzer_entry OBJECT libfuzzer.c)
target_link_libraries(libfuzzer_entry PUBLIC fuzz_targets)
if(CARTWRIGHT_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(fuzz_parser)
  target_link_libraries(fuzz_parser libfuzzer_entry -fsanitize=fuzzer)
endif()
