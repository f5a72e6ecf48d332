target_sources(rnt_objects PRIVATE header.c model.c options.c outfile.c output.c pipeline.c sealer.c sink.c writer.c)
