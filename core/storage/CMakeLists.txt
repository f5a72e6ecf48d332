target_sources(rnt_objects PRIVATE coalesce.c file.c path.c storage.c)
add_subdirectory(remote)
