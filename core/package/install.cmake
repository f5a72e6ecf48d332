# Installs the libraries, the header, and the files by which CMake and pkg-config find them under any prefix.
include(CMakePackageConfigHelpers)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rntuplefs)
list(JOIN RNT_MODULES " " modules)

install(TARGETS rnt_shared EXPORT shared INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS rnt_static EXPORT static INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/rntuple.h TYPE INCLUDE)
install(EXPORT shared NAMESPACE rntuplefs:: DESTINATION ${config_dir})
install(EXPORT static NAMESPACE rntuplefs:: DESTINATION ${config_dir})

configure_file(package/rntuplefs-config.cmake.in rntuplefs-config.cmake @ONLY)
write_basic_package_version_file(rntuplefs-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rntuplefs-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/rntuplefs-config-version.cmake DESTINATION ${config_dir})

file(RELATIVE_PATH includedir_from_libdir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(package/rntuple.pc.in rntuple.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rntuple.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
