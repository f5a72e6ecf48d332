# Damaged files and failing calls. The linker routes the library's allocations and I/O through injection.c.
rnt_add_check_suite(damage damage_test.c outcome.c ../unit/walk.c)
rnt_add_check_suite(injection injection_test.c outcome.c ../unit/walk.c)
rnt_add_injection(check_injection)
