# One Check suite for each module of the core.
foreach(name base coalesce compression container folder kernels name stream unpack)
  rnt_add_check_suite(${name} ${name}_test.c walk.c)
endforeach()
target_sources(check_kernels PRIVATE kernel_comparison.c)
rnt_add_check_suite(pool pool_test.c walk.c)
rnt_add_check_suite(tree tree_test.c walk.c)

add_test(NAME unit/kernels_neon COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-neon ${CMAKE_CURRENT_BINARY_DIR})
rnt_set_test_properties(unit/kernels_neon 300 TRUE)
