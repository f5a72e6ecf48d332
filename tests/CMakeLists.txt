# ctest drives every test. A test that cannot run here exits with 77, which ctest shows as skipped.
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
set(RNT_FIXTURES_DIR ${CMAKE_CURRENT_SOURCE_DIR}/fixtures)

function(rnt_set_test_properties name timeout slow)
  if(NOT timeout)
    set(timeout 600)
  endif()
  set_tests_properties(${name} PROPERTIES TIMEOUT ${timeout} SKIP_RETURN_CODE 77)
  if(slow)
    set_property(TEST ${name} APPEND PROPERTY LABELS slow)
  endif()
endfunction()

add_library(rnt_check_main OBJECT unit/main.c)
target_include_directories(rnt_check_main PUBLIC unit)
target_compile_definitions(rnt_check_main PUBLIC RNT_FIXTURES_DIR="${RNT_FIXTURES_DIR}")
target_link_libraries(rnt_check_main PUBLIC rnt_settings PkgConfig::CHECK)

# rnt_add_check_suite(NAME SOURCE... [LIBRARIES LIBRARY...] [TIMEOUT SECONDS] [SLOW])
# Builds the target check_NAME from the library's objects, the shared main and sources that define test_suite() of
# unit/suite.h, and registers it as the test DIRECTORY/NAME.
function(rnt_add_check_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SLOW" "TIMEOUT" "LIBRARIES")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME group)
  add_executable(check_${name} ${arg_UNPARSED_ARGUMENTS})
  set_target_properties(check_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(check_${name} PRIVATE rnt_check_main rnt_objects ${arg_LIBRARIES})
  add_test(NAME ${group}/${name} COMMAND check_${name})
  rnt_set_test_properties(${group}/${name} "${arg_TIMEOUT}" ${arg_SLOW})
endfunction()

# Lets a suite make the library's allocations and I/O calls fail, through faults/injection.h.
function(rnt_add_injection target)
  target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests/faults/injection.c)
  foreach(call malloc calloc realloc strdup vasprintf mmap64 pthread_create open64 openat64 pread64 fstat64 readdir64)
    target_link_options(${target} PRIVATE -Wl,--wrap=${call})
  endforeach()
endfunction()

# Builds NAME.c into a library that a test preloads into the program it starts.
function(rnt_add_preload name)
  add_library(${name} MODULE ${name}.c)
  target_link_libraries(${name} PRIVATE rnt_settings)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} C_VISIBILITY_PRESET default)
endfunction()

# rnt_add_pytest(NAME FILE_OR_FOLDER [CLIENTS] [ROOT] [SLOW] [TIMEOUT SECONDS] [ENV NAME=VALUE...] [ARGS ARGUMENT...])
# Registers the test DIRECTORY/NAME. It runs in the system's Python, with the standard library alone. With CLIENTS it
# runs in $RNT_PYTHON (NumPy, uproot and the rest), and with ROOT it needs $RNT_ROOT_PREFIX; unset, they skip it.
function(rnt_add_pytest name path)
  cmake_parse_arguments(PARSE_ARGV 2 arg "CLIENTS;ROOT;SLOW" "TIMEOUT" "ENV;ARGS")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME group)
  cmake_path(ABSOLUTE_PATH path NORMALIZE)
  set(needs)
  if(arg_CLIENTS)
    list(APPEND needs --clients)
  endif()
  if(arg_ROOT)
    list(APPEND needs --root)
  endif()
  add_test(NAME ${group}/${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/run-pytest ${needs} ${path} ${arg_ARGS})
  rnt_set_test_properties(${group}/${name} "${arg_TIMEOUT}" ${arg_SLOW})
  set_property(TEST ${group}/${name} PROPERTY ENVIRONMENT RNT_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${arg_ENV})
  # A new mount namespace takes copies of other tests' mounts, and their daemons cannot end until it does.
  if(NOT IS_DIRECTORY ${path})
    file(STRINGS ${path} makes_namespaces REGEX "\"unshare\"")
    if(makes_namespaces)
      set_property(TEST ${group}/${name} PROPERTY RUN_SERIAL TRUE)
    endif()
  endif()
endfunction()

foreach(group unit mount remote tool views write interop package examples fuzz faults soak)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${group}/CMakeLists.txt)
    add_subdirectory(${group})
  endif()
endforeach()
