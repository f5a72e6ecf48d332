target_sources(rnt_objects PRIVATE checksum.c column_type.c compression.c kernels.c pack.c type.c unpack.c)

# Some builds of libxxhash pick the widest vectors of an x86 CPU at run time, under other names.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${RNT_DEPS_INCLUDE_DIRS})
set(CMAKE_REQUIRED_LIBRARIES ${RNT_DEPS_LINK_LIBRARIES})
check_symbol_exists(XXH3_64bits_dispatch xxh_x86dispatch.h RNT_HAVE_XXH_DISPATCH)
target_compile_definitions(rnt_objects PRIVATE $<$<BOOL:${RNT_HAVE_XXH_DISPATCH}>:RNT_HAVE_XXH_DISPATCH>)
