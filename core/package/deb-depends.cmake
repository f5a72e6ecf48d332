# CPack runs this once the files are staged. The programs' libraries are required, and the XRootD module's suggested.
function(find_packages_for out pattern)
  file(GLOB_RECURSE files ${CPACK_TEMPORARY_DIRECTORY}/${pattern})
  set(packages)
  if(files)
    file(WRITE ${CPACK_TOPLEVEL_DIRECTORY}/debian/control "") # dpkg-shlibdeps insists on one
    execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 ${files} WORKING_DIRECTORY ${CPACK_TOPLEVEL_DIRECTORY}
      OUTPUT_VARIABLE packages OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX REPLACE "^shlibs:Depends=" "" packages "${packages}")
    string(REPLACE ", " ";" packages "${packages}")
  endif()
  set(${out} ${packages} PARENT_SCOPE)
endfunction()

find_packages_for(required usr/bin/*)
find_packages_for(suggested xrootd.so)
list(FILTER suggested EXCLUDE REGEX "^libc6")
list(APPEND required fuse3)
# pkg-config and the static library need these.
list(APPEND suggested libzstd-dev libdeflate-dev liblz4-dev liblzma-dev libxxhash-dev libjson-c-dev)
list(JOIN required ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
list(JOIN suggested ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
