target_sources(rnt_objects PRIVATE
  array.c arrow.c arrow_schema.c chain.c content.c dataset.c file.c flatbuffer.c folder.c input.c links.c lookout.c
  merge_fields.c metrics.c name.c namespace.c nodes.c npy.c ntuple.c schema_json.c source_list.c sweep.c tree.c unit.c
  verify.c)
