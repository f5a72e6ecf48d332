rnt_add_check_suite(packing packing_test.c)
rnt_add_check_suite(writer writer_test.c scratch.c)
rnt_add_check_suite(round_trip round_trip_test.c scratch.c)
rnt_add_check_suite(failures failures_test.c scratch.c)
rnt_add_injection(check_failures)

# Preloaded into the rntuple that a test starts, to stop it at one of its writes.
add_library(interrupt MODULE interrupt.c)
target_link_libraries(interrupt PRIVATE rnt_settings)
set_target_properties(interrupt PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} C_VISIBILITY_PRESET default)

rnt_add_pytest(pack test_pack.py)
rnt_add_pytest(merge test_merge.py)
rnt_add_pytest(safety test_safety.py)
