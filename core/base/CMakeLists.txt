target_sources(rnt_objects PRIVATE arena.c buf.c counters.c error.c version.c workers.c)
