target_sources(rnt_objects PRIVATE directory.c extent.c files.c hints.c merge.c pack.c precision.c)
