# In bin/, where it finds the XRootD module as the programs do.
add_executable(storage_shell storage_shell.c)
target_link_libraries(storage_shell PRIVATE rnt_objects)

foreach(name replies failures redirects credentials s3 xrootd mounts ahead)
  rnt_add_pytest(${name} test_${name}.py ENV RNT_XROOTD_MODULE=$<TARGET_EXISTS:rnt_xrootd>)
endforeach()
