add_executable(write_container write_container.c)
target_link_libraries(write_container PRIVATE rnt_settings rnt_static)
set_target_properties(write_container PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

rnt_add_pytest(root test_root.py ROOT SLOW TIMEOUT 1800)
rnt_add_pytest(uproot test_uproot.py CLIENTS SLOW)
rnt_add_pytest(large test_large.py ROOT SLOW TIMEOUT 1800)
