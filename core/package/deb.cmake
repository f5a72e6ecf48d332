# `cpack` in the build folder makes one Debian package of all that is installed. It needs dpkg-dev.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_PACKAGE_CONTACT "rntuplefs project" CACHE STRING "The Maintainer field of the Debian package")
set(CPACK_PACKAGE_DESCRIPTION "Mounts ROOT RNTuple files through FUSE, each column a flat little-endian array.
Includes the rntuple command, and librntuple with its header.")

# dpkg-shlibdeps would make the XRootD module's libraries a requirement, so deb-depends.cmake runs it without that.
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/deb-depends.cmake)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4 (>= 7.75), ca-certificates")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/triggers)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
