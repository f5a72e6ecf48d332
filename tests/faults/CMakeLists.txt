# Damaged files and failing calls. The linker routes the library's allocations and I/O through injection.c.
rnt_add_check_suite(damage damage_test.c outcome.c ../unit/walk.c)
rnt_add_check_suite(injection injection_test.c injection.c outcome.c ../unit/walk.c)
foreach(call malloc calloc realloc strdup vasprintf mmap64 pthread_create open64 pread64 fstat64 lstat64 readdir64)
  target_link_options(check_injection PRIVATE -Wl,--wrap=${call})
endforeach()
