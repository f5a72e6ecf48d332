rnt_add_pytest(files test_files.py
  ENV RNT_SHARED=$<TARGET_FILE:rnt_shared> RNT_STATIC=$<TARGET_FILE:rnt_static> RNT_VERSION=${PROJECT_VERSION})
# These make builds of their own, of what git has committed.
rnt_add_pytest(install test_install.py SLOW TIMEOUT 1200)
