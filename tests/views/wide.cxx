// A ROOT macro that writes 30 float columns in 3 clusters of 120 MB each, with the default pages of 1 MiB.
// Entry i of column c holds i % 1000 + 100 c + its cluster's number.

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>

void wide(const char *path)
{
    auto model = ROOT::RNTupleModel::Create();
    float *values[30];
    for (int c = 0; c < 30; c++)
        values[c] = model->MakeField<float>(Form("c%02d", c)).get();
    ROOT::RNTupleWriteOptions options;
    options.SetCompression(501);
    options.SetEnableSamePageMerging(false);
    auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", path, options);
    for (int cluster = 0; cluster < 3; cluster++) {
        for (int i = 0; i < 1000000; i++) {
            for (int c = 0; c < 30; c++)
                *values[c] = i % 1000 + 100 * c + cluster;
            writer->Fill();
        }
        writer->CommitCluster();
    }
}
