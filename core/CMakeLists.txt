pkg_check_modules(RNT_DEPS REQUIRED IMPORTED_TARGET libzstd libdeflate liblz4 liblzma libxxhash json-c)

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

add_library(rnt_static STATIC $<TARGET_OBJECTS:rnt_objects>)
set_target_properties(rnt_static PROPERTIES OUTPUT_NAME rntuple)
target_include_directories(rnt_static INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(rnt_static PRIVATE PkgConfig::RNT_DEPS Threads::Threads m ${CMAKE_DL_LIBS})
