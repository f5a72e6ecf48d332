target_sources(rnt_objects PRIVATE arena.c buf.c counters.c error.c utf8.c version.c workers.c)
