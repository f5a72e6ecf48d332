// A ROOT macro that writes arrays of size 0 where only a variant's tags or an outer array can count them.
// Of the 30 entries, each third holds the first alternative.

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>

void hollow(const char *path)
{
    using None = std::array<float, 0>;
    auto model = ROOT::RNTupleModel::Create();
    auto either = model->MakeField<std::variant<std::int32_t, None>>("either");
    model->MakeField<std::array<std::pair<std::int32_t, std::array<None, 5>>, 2>>("pairs");
    auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", path);
    for (int i = 0; i < 30; i++) {
        i % 3 ? (void)either->emplace<1>() : (void)either->emplace<0>(i);
        writer->Fill();
        if (i == 10)
            writer->CommitCluster();
    }
}
