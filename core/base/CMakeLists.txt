target_sources(rnt_objects PRIVATE arena.c buf.c buffers.c counters.c error.c utf8.c version.c workers.c)
