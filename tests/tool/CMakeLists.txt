foreach(name command_line cat ls show hist export verify reset_metrics)
  rnt_add_pytest(${name} test_${name}.py TIMEOUT 1800)
endforeach()

rnt_add_check_suite(decimal decimal.c ${PROJECT_SOURCE_DIR}/tools/decimal.c)
rnt_add_check_suite(histogram histogram.c ${PROJECT_SOURCE_DIR}/tools/histogram.c)
foreach(suite check_decimal check_histogram)
  target_include_directories(${suite} PRIVATE ${PROJECT_SOURCE_DIR}/tools)
endforeach()
