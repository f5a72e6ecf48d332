set(RNT_MODULES libzstd libdeflate liblz4 liblzma libxxhash json-c)
pkg_check_modules(RNT_DEPS REQUIRED IMPORTED_TARGET ${RNT_MODULES})

# The library's objects. Unit tests link them directly, to reach what the library hides.
add_library(rnt_objects OBJECT)
target_include_directories(rnt_objects PUBLIC include .)
target_compile_definitions(rnt_objects PRIVATE RNT_VERSION="${PROJECT_VERSION}")
target_link_libraries(rnt_objects PUBLIC rnt_settings PkgConfig::RNT_DEPS Threads::Threads m ${CMAKE_DL_LIBS})
foreach(layer base storage codec format read tree write copy)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${layer}/CMakeLists.txt)
    add_subdirectory(${layer})
  endif()
endforeach()

add_library(rnt_shared SHARED $<TARGET_OBJECTS:rnt_objects>)
add_library(rnt_static STATIC $<TARGET_OBJECTS:rnt_objects>)
add_library(rntuplefs::core ALIAS rnt_shared)
add_library(rntuplefs::core_static ALIAS rnt_static)
foreach(library rnt_shared rnt_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME rntuple)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE PkgConfig::RNT_DEPS Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(rnt_static PROPERTIES EXPORT_NAME core_static)
# Before 1.0, each minor version may change the binary interface.
set_target_properties(rnt_shared PROPERTIES
  EXPORT_NAME core VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

include(package/install.cmake)
