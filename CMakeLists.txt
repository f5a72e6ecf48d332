cmake_minimum_required(VERSION 3.21)
project(rntuplefs VERSION 0.1.0 DESCRIPTION "RNTuple files as a filesystem of flat binary columns" LANGUAGES C)

include(GNUInstallDirs)
if(PROJECT_IS_TOP_LEVEL) # otherwise the option, and its default, are the enclosing project's
  option(BUILD_TESTING "Build the tests" ON)
endif()
option(RNT_BUILD_PROGRAMS "Build rntuplefs and rntuple beside the library" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# The build tree has the layout of an installation.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Compiler settings of every target. Quantised floats match ROOT's only without fused multiply-adds.
add_library(rnt_settings INTERFACE)
target_compile_definitions(rnt_settings INTERFACE _GNU_SOURCE _FILE_OFFSET_BITS=64)
target_compile_options(rnt_settings INTERFACE -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wvla -ffp-contract=off)

add_subdirectory(core)
if(RNT_BUILD_PROGRAMS)
  add_subdirectory(fs)
  add_subdirectory(tools)
  install(FILES docs/man/rntuplefs.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
if(PROJECT_IS_TOP_LEVEL)
  install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN man EXCLUDE PATTERN __pycache__ EXCLUDE)
  include(core/package/deb.cmake)
endif()
if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(tests)
endif()
