// Writes the seeded data sets whose fields differ from those of events.cxx.
// Usage: shapes OUT.root SEED types ENTRIES          strings, variants, and half, truncated and quantised floats
//        shapes OUT.root SEED columns N CLUSTERS     the floats c0, c1, ..., in small clusters

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>

#include <iostream>
#include <random>
#include <variant>

template <class Encode>
static std::shared_ptr<float> AddFloat(ROOT::RNTupleModel &model, const char *name, Encode encode)
{
    auto field = std::make_unique<ROOT::RField<float>>(name);
    encode(*field);
    model.AddField(std::move(field));
    return model.GetDefaultEntry().GetPtr<float>(name);
}

static void WriteTypes(const char *path, std::mt19937_64 &rng, std::uint64_t entries)
{
    auto model = ROOT::RNTupleModel::Create();
    auto label = model->MakeField<std::string>("label");
    auto choice = model->MakeField<std::variant<std::int32_t, float>>("choice");
    auto half = AddFloat(*model, "half", [](auto &field) { field.SetHalfPrecision(); });
    auto truncated = AddFloat(*model, "truncated", [](auto &field) { field.SetTruncated(19); });
    auto quantised = AddFloat(*model, "quantised", [](auto &field) { field.SetQuantized(13, {0, 500}); });
    auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", path);
    const char *triggers[] = {"", "HLT_IsoMu", "HLT_PFJet", "HLT_DoubleEle_CaloIdL_MW", "L1_SingleTau"};
    auto draw = [&] { return std::min(500.f, std::gamma_distribution<float>(2, 15)(rng)); };
    for (std::uint64_t i = 0; i < entries; i++) {
        *label = triggers[rng() % std::size(triggers)];
        *label += std::to_string(rng() % 500);
        if (rng() % 3)
            *choice = draw();
        else
            *choice = std::int32_t(rng() % 1000);
        *half = draw(), *truncated = draw(), *quantised = draw();
        writer->Fill();
    }
}

static void WriteColumns(const char *path, std::mt19937_64 &rng, size_t columns, size_t clusters)
{
    auto model = ROOT::RNTupleModel::Create();
    std::vector<std::shared_ptr<float>> values;
    for (size_t i = 0; i < columns; i++)
        values.push_back(model->MakeField<float>("c" + std::to_string(i)));
    auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", path);
    for (size_t cluster = 0; cluster < clusters; cluster++) {
        for (int entry = 0; entry < 25; entry++) {
            for (auto &value : values)
                *value = std::uniform_real_distribution<float>()(rng);
            writer->Fill();
        }
        writer->CommitCluster();
    }
}

int main(int argc, char **argv)
{
    std::string shape = argc > 3 ? argv[3] : "";
    if (!(shape == "types" && argc == 5) && !(shape == "columns" && argc == 6))
        return std::cerr << "usage: shapes OUT.root SEED {types ENTRIES | columns N CLUSTERS}\n", 2;
    std::mt19937_64 rng(std::stoull(argv[2]));
    if (shape == "types")
        WriteTypes(argv[1], rng, std::stoull(argv[4]));
    else
        WriteColumns(argv[1], rng, std::stoul(argv[4]), std::stoul(argv[5]));
}
