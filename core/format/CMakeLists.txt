target_sources(rnt_objects PRIVATE
  anchor.c blob.c container.c descriptor.c envelope.c footer.c meta.c page_list.c schema.c shape.c stem.c tfile.c)
