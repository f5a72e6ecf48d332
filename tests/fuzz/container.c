/* The TFile and bare containers, anchors and split blobs, read as from a local and from a remote source. */
#include "format/container.h"
#include "format/descriptor.h"
#include "memory_storage.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    memory_storage memory = memory_storage_over(data, bytes, bytes % 2);
    RNT_AUTO_META meta = rnt_meta_over(&memory.storage);
    RNT_AUTO_CONTAINER container = {0};
    rnt_error error;
    if (rnt_container_scan(&meta, &container, &error) != RNT_OK)
        return 0;
    rnt_schemas schemas = RNT_SCHEMAS_INIT;
    const rnt_contained *ntuples = container.ntuples.data;
    for (size_t i = 0; i < RNT_BUF_COUNT(&container.ntuples, rnt_contained); i++) {
        rnt_descriptor descriptor = {0};
        if (rnt_descriptor_load(&meta, &ntuples[i].anchor, &schemas, &descriptor, &error) != RNT_OK && !*error.message)
            abort();
        rnt_descriptor_clear(&descriptor);
    }
    rnt_schemas_clear(&schemas);
    return 0;
}
