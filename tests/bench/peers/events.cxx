// Writes a seeded data set shaped like a CMS NanoAOD skim, with ROOT's default page and cluster sizes.
// Usage: events OUT.root ENTRIES [COMPRESSION=505] [SEED=1] [PAGE_BYTES]

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>

#include <bit>
#include <iostream>
#include <random>

// NanoAOD keeps 10 to 12 mantissa bits of most floats.
static float Round(float value, int bits)
{
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & ~((1u << (23 - bits)) - 1));
}

struct Particles {
    std::shared_ptr<std::vector<float>> pt, eta, phi, mass;
    std::shared_ptr<std::vector<std::int32_t>> charge;
    std::shared_ptr<std::vector<bool>> tight;

    Particles(ROOT::RNTupleModel &model, const std::string &name)
        : pt(model.MakeField<std::vector<float>>(name + "_pt")),
          eta(model.MakeField<std::vector<float>>(name + "_eta")),
          phi(model.MakeField<std::vector<float>>(name + "_phi")),
          mass(model.MakeField<std::vector<float>>(name + "_mass")),
          charge(model.MakeField<std::vector<std::int32_t>>(name + "_charge")),
          tight(model.MakeField<std::vector<bool>>(name + "_tight"))
    {
    }

    void Draw(std::mt19937_64 &rng, double mean, int ptBits)
    {
        std::uniform_real_distribution<float> unit;
        pt->clear(), eta->clear(), phi->clear(), mass->clear(), charge->clear(), tight->clear();
        for (int n = std::poisson_distribution<int>(mean)(rng); n > 0; n--) {
            pt->push_back(Round(5 - 25 * std::log1p(-0.9999f * unit(rng)), ptBits));
            eta->push_back(Round(2.4f * (unit(rng) + unit(rng) - 1), 12));
            phi->push_back(Round(6.2831f * (unit(rng) - 0.5f), 12));
            mass->push_back(Round(pt->back() * (0.05f + 0.2f * unit(rng)), 10));
            charge->push_back(rng() & 1 ? 1 : -1);
            tight->push_back(rng() % 10 < 7);
        }
    }
};

int main(int argc, char **argv)
{
    if (argc < 3)
        return std::cerr << "usage: events OUT.root ENTRIES [COMPRESSION] [SEED] [PAGE_BYTES]\n", 2;
    auto model = ROOT::RNTupleModel::Create();
    auto run = model->MakeField<std::uint32_t>("run");
    auto event = model->MakeField<std::uint64_t>("event");
    auto weight = model->MakeField<double>("weight");
    auto met = model->MakeField<float>("MET_pt");
    auto vertices = model->MakeField<std::int32_t>("PV_npvs");
    auto trigger = model->MakeField<bool>("HLT_IsoMu24");
    Particles muons(*model, "Muon"), jets(*model, "Jet");

    ROOT::RNTupleWriteOptions options;
    options.SetCompression(argc > 3 ? std::stoi(argv[3]) : 505);
    if (argc > 5)
        options.SetMaxUnzippedPageSize(std::stoull(argv[5]));
    std::mt19937_64 rng(argc > 4 ? std::stoull(argv[4]) : 1);
    auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", argv[1], options);
    for (std::uint64_t i = 0, n = std::stoull(argv[2]); i < n; i++) {
        *run = 194050 + i / 400000;
        *event += 1 + rng() % 2000;
        *weight = std::normal_distribution<double>(1, 0.1)(rng);
        *met = std::gamma_distribution<float>(2, 15)(rng);
        *vertices = std::poisson_distribution<int>(11)(rng);
        *trigger = rng() % 5 == 0;
        muons.Draw(rng, 2.4, 23);
        jets.Draw(rng, 5, 10);
        writer->Fill();
    }
}
