target_sources(rnt_objects PRIVATE
  batch.c column.c gather.c hosts.c items.c loader.c pool.c slice.c source.c spill.c stream.c unseal.c)
