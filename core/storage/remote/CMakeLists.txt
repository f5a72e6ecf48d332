target_sources(rnt_objects PRIVATE address.c call.c credentials.c http.c libcurl.c remote.c reply.c request.c s3.c
                                   transfers.c xrootd.c)

# Only libcurl's headers: the library is loaded when a URL needs it.
pkg_check_modules(RNT_CURL REQUIRED libcurl>=7.75)
target_include_directories(rnt_objects SYSTEM PRIVATE ${RNT_CURL_INCLUDE_DIRS})

file(RELATIVE_PATH libdir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE xrootd.c TARGET_DIRECTORY rnt_objects PROPERTY COMPILE_DEFINITIONS
  RNT_XROOTD_MODULE="rntuplefs/xrootd.so"
  RNT_LIBDIR_FROM_BINDIR="${libdir_from_bindir}"
  RNT_FULL_LIBDIR="${CMAKE_INSTALL_FULL_LIBDIR}")

option(RNT_WITH_XROOTD "Build the module for root:// URLs, if XRootD's client and a C++ compiler are found" ON)
if(RNT_WITH_XROOTD)
  find_path(RNT_XROOTD_INCLUDE_DIR XrdCl/XrdClFile.hh PATH_SUFFIXES xrootd)
  find_library(RNT_XROOTD_LIBRARY XrdCl)
endif()
if(RNT_WITH_XROOTD AND RNT_XROOTD_INCLUDE_DIR AND RNT_XROOTD_LIBRARY)
  include(CheckLanguage)
  check_language(CXX)
endif()
if(NOT (RNT_WITH_XROOTD AND RNT_XROOTD_INCLUDE_DIR AND RNT_XROOTD_LIBRARY AND CMAKE_CXX_COMPILER))
  message(STATUS "Building without root:// URLs, which need libxrootd-client-dev and a C++ compiler")
  return()
endif()

enable_language(CXX)
add_library(rnt_xrootd MODULE xrootd_module.cc ../../base/buffers.c)
target_include_directories(rnt_xrootd PRIVATE ../.. ../../include)
set_target_properties(rnt_xrootd PROPERTIES
  PREFIX "" OUTPUT_NAME xrootd LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/rntuplefs
  CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(rnt_xrootd SYSTEM PRIVATE ${RNT_XROOTD_INCLUDE_DIR})
target_link_libraries(rnt_xrootd PRIVATE rnt_settings ${RNT_XROOTD_LIBRARY} Threads::Threads)
install(TARGETS rnt_xrootd LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/rntuplefs)
