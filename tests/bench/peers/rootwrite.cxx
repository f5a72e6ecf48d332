// Times ROOT's writer, with its defaults and implicit MT, filling from arrays in memory. Prints seconds.
// Usage: rootwrite DIR OUT.root THREADS     DIR holds the column files of numbers and of lists of numbers

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/RVec.hxx>
#include <TROOT.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <set>

namespace fs = std::filesystem;

template <class T> static std::shared_ptr<T[]> Load(const fs::path &path)
{
    std::shared_ptr<T[]> values(new T[fs::file_size(path) / sizeof(T)]);
    if (!std::ifstream(path).read(reinterpret_cast<char *>(values.get()), fs::file_size(path)))
        throw std::runtime_error("cannot read " + path.string());
    return values;
}

struct Filler {
    std::uint64_t entries;
    std::function<void(std::uint64_t)> set;
};

template <class T> static Filler Connect(ROOT::RNTupleModel &model, const fs::path &path)
{
    auto values = Load<T>(path);
    auto offsetsPath = fs::path(path).replace_extension(".offsets");
    if (!fs::exists(offsetsPath))
        return {fs::file_size(path) / sizeof(T),
                [values, field = model.MakeField<T>(path.stem().string())](std::uint64_t i) { *field = values[i]; }};
    auto offsets = Load<std::int64_t>(offsetsPath);
    return {fs::file_size(offsetsPath) / 8 - 1,
            [values, offsets, field = model.MakeField<ROOT::RVec<T>>(path.stem().string())](std::uint64_t i) {
                std::destroy_at(field.get());
                std::construct_at(field.get(), &values[offsets[i]], offsets[i + 1] - offsets[i]); // adopts, no copy
            }};
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return std::cerr << "usage: rootwrite DIR OUT.root THREADS\n", 2;
    ROOT::EnableImplicitMT(std::stoul(argv[3]));
    auto model = ROOT::RNTupleModel::Create();
    std::vector<Filler> fillers;
    for (const auto &path : std::set<fs::path>(fs::directory_iterator(argv[1]), {})) {
#define TRY(SUFFIX, T)              \
    if (path.extension() == SUFFIX) \
    fillers.push_back(Connect<T>(*model, path))
        TRY(".f32", float);
        TRY(".f64", double);
        TRY(".bool", bool);
        TRY(".i32", std::int32_t);
        TRY(".u32", std::uint32_t);
        TRY(".u64", std::uint64_t);
    }

    auto start = std::chrono::steady_clock::now();
    auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", argv[2]);
    for (std::uint64_t i = 0; i < fillers.at(0).entries; i++) {
        for (auto &filler : fillers)
            filler.set(i);
        writer->Fill();
    }
    writer.reset();
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << "\n";
}
