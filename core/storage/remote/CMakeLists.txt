target_sources(rnt_objects PRIVATE remote.c)
