# A user's project: it takes the library from REPOSITORY if that is set, and else from an installation.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(rntuplefs GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(rntuplefs)
else()
  find_package(rntuplefs 0.1 REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(shared library.c)
target_link_libraries(shared PRIVATE rntuplefs::core)
if(TARGET rntuplefs::core_static)
  add_executable(static library.c)
  target_link_libraries(static PRIVATE rntuplefs::core_static)
endif()

include(CTest) # turns BUILD_TESTING on, for this project's tests alone
