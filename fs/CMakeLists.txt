pkg_check_modules(RNT_FUSE REQUIRED IMPORTED_TARGET fuse3>=3.10)

add_executable(rntuplefs daemon.c log.c loop.c main.c mount.c operations.c options.c readahead.c settings.c)
target_compile_definitions(rntuplefs PRIVATE FUSE_USE_VERSION=35)
target_link_libraries(rntuplefs PRIVATE rnt_settings rnt_static PkgConfig::RNT_FUSE Threads::Threads)
install(TARGETS rntuplefs)
