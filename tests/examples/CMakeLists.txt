# Built here so that the compiler's warnings, the sanitizers and the linter see them.
foreach(name mmap library)
  add_executable(example_${name} ${PROJECT_SOURCE_DIR}/docs/examples/${name}.c)
  target_link_libraries(example_${name} PRIVATE rnt_settings)
endforeach()
target_link_libraries(example_library PRIVATE rntuplefs::core)

rnt_add_pytest(native test_native.py)
rnt_add_pytest(python test_python.py CLIENTS)
rnt_add_pytest(dask test_dask.py CLIENTS)
rnt_add_pytest(pages test_pages.py)
