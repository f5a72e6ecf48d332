// Does with a file what users of ROOT do.
// Usage: use frame FILE NTUPLE    prints the entries and the typed columns that RDataFrame finds
//        use update FILE          adds a note and the ntuple Later, in which n counts to 5000

#include <ROOT/RDataFrame.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <TFile.h>
#include <TNamed.h>

#include <iostream>
#include <set>

static void Frame(const char *path, const char *name)
{
    ROOT::RDataFrame frame(name, path);
    std::cout << *frame.Count() << "\n";
    auto columns = frame.GetColumnNames();
    for (const auto &column : std::set(columns.begin(), columns.end()))
        std::cout << column << " " << frame.GetColumnType(column) << "\n";
}

static void Update(const char *path)
{
    TFile file(path, "UPDATE");
    TNamed("note", "added by ROOT").Write();
    auto model = ROOT::RNTupleModel::Create();
    auto n = model->MakeField<std::int32_t>("n");
    auto writer = ROOT::RNTupleWriter::Append(std::move(model), "Later", file);
    for (*n = 0; *n < 5000; ++*n)
        writer->Fill();
}

int main(int argc, char **argv)
try {
    if (argc == 4 && argv[1] == std::string("frame"))
        Frame(argv[2], argv[3]);
    else if (argc == 3 && argv[1] == std::string("update"))
        Update(argv[2]);
    else
        return 2;
} catch (const std::exception &e) {
    std::cerr << e.what() << "\n";
    return 1;
}
