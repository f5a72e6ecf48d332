add_executable(rntuple cat.c cli.c main.c)
target_link_libraries(rntuple PRIVATE rnt_settings rnt_static)
install(TARGETS rntuple)
