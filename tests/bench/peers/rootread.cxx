// Times ROOT's reader. Prints seconds, from Open to the last value, then the sum of each column file of each field.
// Usage: rootread {FILE.root | URL | @LIST} NTUPLE MODE N FIELD...
//   bulk:      the bulk API, a cluster at a time, ROOT's fastest way to get arrays; implicit MT if N > 1
//   process:   the same without the untimed warm-up, for a caller that times the whole process
//   backwards: the same, last cluster first
//   split:     bulk with N readers in N threads, each on its share of the clusters, or of the listed files
//   random:    N runs of 4 KiB of a field of floats, without the cluster cache

#include "../programs/sums.h"

#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RVec.hxx>
#include <TPluginManager.h>
#include <TROOT.h>

#include <chrono>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>
#include <variant>

using Choice = std::variant<std::int32_t, float>;

// The sums of a run of entries of one field.
struct Tally {
    enum { kLeaf, kList, kChoice } kind = kLeaf;
    size_t width = 4;
    std::uint64_t entries = 0, items = 0, offsets = 0, values = 0, others = 0; // `items`, `others`: a Choice's floats

    void Append(const Tally &next)
    {
        kind = next.kind, width = next.width;
        offsets += next.offsets + items * next.entries;
        entries += next.entries, items += next.items;
        values = sum_add(values, next.values, width), others = sum_add(others, next.others, width);
    }

    void Print() const
    {
        auto indexes = [](std::uint64_t n) { return n * (n - 1) / 2; };
        if (kind == kList)
            std::cout << " " << offsets;
        if (kind == kChoice)
            std::cout << " " << items << " " << indexes(items) + indexes(entries - items);
        std::cout << " " << values;
        if (kind == kChoice)
            std::cout << " " << others;
    }
};

template <class T> static Tally Touch(const T *values, size_t n)
{
    return {.width = sizeof(T), .entries = n, .values = sum_elements(values, n * sizeof(T), sizeof(T))};
}

template <class T> static Tally Touch(const ROOT::RVec<T> *lists, size_t n)
{
    std::uint64_t items = 0, offsets = 0;
    const T *begin = nullptr; // the items of a bulk are contiguous
    for (size_t i = 0; i < n; offsets += items += lists[i++].size())
        begin = begin || lists[i].empty() ? begin : lists[i].data();
    return {Tally::kList, sizeof(T), n, items, offsets, sum_elements(begin, items * sizeof(T), sizeof(T))};
}

static Tally Touch(const std::string *strings, size_t n)
{
    Tally tally{Tally::kList, 1, n};
    for (size_t i = 0; i < n; tally.offsets += tally.items += strings[i++].size())
        tally.values += sum_elements(strings[i].data(), strings[i].size(), 1);
    return tally;
}

static Tally Touch(const Choice *choices, size_t n)
{
    Tally tally{Tally::kChoice, 4, n};
    for (size_t i = 0; i < n; tally.items += choices[i++].index())
        std::visit(
            [&](auto value) { (choices[i].index() ? tally.others : tally.values) += sum_elements(&value, 4, 4); },
            choices[i]);
    return tally;
}

using Consumer = std::function<Tally(const ROOT::RClusterDescriptor &)>;

template <class T> static Consumer Bulk(ROOT::RNTupleReader &reader, const std::string &name)
{
    auto view = std::make_shared<ROOT::RNTupleView<T>>(reader.GetView<T>(name));
    auto bulk = std::make_shared<ROOT::RFieldBase::RBulkValues>(view->CreateBulk());
    return [view, bulk](const ROOT::RClusterDescriptor &cluster) {
        const size_t step = 65536;
        Tally tally;
        for (size_t first = 0; first < cluster.GetNEntries(); first += step) {
            size_t n = std::min<size_t>(step, cluster.GetNEntries() - first);
            void *values = bulk->ReadBulk(ROOT::RNTupleLocalRange(cluster.GetId(), first, first + n));
            tally.Append(Touch(static_cast<const T *>(values), n));
        }
        return tally;
    };
}

static Consumer Connect(ROOT::RNTupleReader &reader, const std::string &name)
{
    const auto &desc = reader.GetDescriptor();
    const auto &field = desc.GetFieldDescriptor(desc.FindFieldId(name));
    if (field.GetStructure() == ROOT::ENTupleStructure::kVariant)
        return Bulk<Choice>(reader, name);
    if (field.GetTypeName() == "std::string")
        return Bulk<std::string>(reader, name);
    bool list = field.GetStructure() == ROOT::ENTupleStructure::kCollection;
    const auto &type = (list ? desc.GetFieldDescriptor(field.GetLinkIds()[0]) : field).GetTypeName();
#define TRY(T)      \
    if (type == #T) \
    return list ? Bulk<ROOT::RVec<T>>(reader, name) : Bulk<T>(reader, name)
    TRY(float);
    TRY(double);
    TRY(bool);
    TRY(std::int32_t);
    TRY(std::uint32_t);
    TRY(std::uint64_t);
    throw std::runtime_error("no rule for type " + type);
}

struct Job {
    std::vector<std::string> sources, fields;
    std::string ntuple, mode;
    std::mutex lock;
    std::map<std::pair<size_t, size_t>, std::vector<Tally>> tallies; // by source and cluster, for each field

    // What ROOT does once in a process, such as loading plug-ins and asking its interpreter, counts as process start.
    void WarmUp()
    {
        if (sources[0].find("://") == std::string::npos) {
            auto reader = ROOT::RNTupleReader::Open(ntuple, sources[0]);
            for (const auto &name : fields)
                Connect(*reader, name);
        } else if (auto plugin =
                       gROOT->GetPluginManager()->FindHandler("ROOT::Internal::RRawFile", sources[0].c_str())) {
            plugin->LoadPlugin();
        }
    }

    void ReadClusters(size_t source, size_t share, size_t shares)
    {
        auto reader = ROOT::RNTupleReader::Open(ntuple, sources[source]);
        std::vector<Consumer> consumers;
        for (const auto &name : fields)
            consumers.push_back(Connect(*reader, name));
        size_t n = reader->GetDescriptor().GetNClusters();
        for (size_t i = n * share / shares; i < n * (share + 1) / shares; i++) {
            size_t id = mode == "backwards" ? n - 1 - i : i;
            std::vector<Tally> found;
            for (auto &consume : consumers)
                found.push_back(consume(reader->GetDescriptor().GetClusterDescriptor(id)));
            std::lock_guard guard(lock);
            tallies[{source, id}] = found;
        }
    }

    void ReadShare(size_t share, size_t shares)
    {
        if (sources.size() == 1)
            return ReadClusters(0, share, shares);
        for (size_t source = share; source < sources.size(); source += shares)
            ReadClusters(source, 0, 1);
    }

    void ReadRandomly(size_t reads)
    {
        ROOT::RNTupleReadOptions options;
        options.SetClusterCache(ROOT::RNTupleReadOptions::EClusterCache::kOff);
        auto reader = ROOT::RNTupleReader::Open(ntuple, sources[0], options);
        auto view = reader->GetDirectAccessView<float>(fields[0]);
        float block[1024];
        Tally tally;
        for (std::uint64_t state = 0; reads > 0; reads--) {
            auto first = std::size(block) * next_block(&state, view.GetFieldRange().size() / std::size(block));
            for (size_t i = 0; i < std::size(block); i++)
                block[i] = view(first + i);
            tally.Append(Touch(block, std::size(block)));
        }
        tallies[{0, 0}] = {tally};
    }
};

int main(int argc, char **argv)
{
    if (argc < 6)
        return std::cerr << "usage: rootread SOURCE NTUPLE bulk|process|backwards|split|random N FIELD...\n", 2;
    Job job{.fields = {argv + 5, argv + argc}, .ntuple = argv[2], .mode = argv[3]};
    if (argv[1][0] == '@') {
        std::ifstream list(argv[1] + 1);
        for (std::string line; std::getline(list, line);)
            job.sources.push_back(line);
    } else {
        job.sources.push_back(argv[1]);
    }
    size_t n = std::stoul(argv[4]), shares = job.mode == "split" ? n : 1;
    ROOT::EnableThreadSafety();
    if (n > shares && job.mode != "random")
        ROOT::EnableImplicitMT(n);
    if (job.mode != "process")
        job.WarmUp();

    auto start = std::chrono::steady_clock::now();
    if (job.mode == "random") {
        job.ReadRandomly(n);
    } else {
        std::vector<std::jthread> readers;
        for (size_t i = 0; i < shares; i++)
            readers.emplace_back(&Job::ReadShare, &job, i, shares);
    }
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

    for (size_t field = 0; field < job.fields.size(); field++) {
        Tally total;
        for (const auto &[place, found] : job.tallies)
            total.Append(found[field]);
        total.Print();
    }
    std::cout << "\n";
}
