#include "xrootd_module.h"

extern "C" {
#include "base/buffers.h"
}

#include <XProtocol/XProtocol.hh>
#include <XrdCl/XrdClDefaultEnv.hh>
#include <XrdCl/XrdClFile.hh>

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <pthread.h>

namespace
{

using File = std::shared_ptr<XrdCl::File>;
using Status = XrdCl::XRootDStatus;

constexpr uint16_t closeTimeoutSeconds = 5;

rnt_xrootd_outcome classifyServerError(uint32_t number)
{
    switch (number) {
    case kXR_NotFound:
        return RNT_XROOTD_MISSING;
    case kXR_NotAuthorized:
    case kXR_AuthFailed:
    case kXR_TLSRequired:
        return RNT_XROOTD_DENIED;
    case kXR_isDirectory:
    case kXR_NotFile:
        return RNT_XROOTD_INVALID;
    case kXR_FileNotOpen:
    case kXR_NoMemory:
    case kXR_Overloaded:
        return RNT_XROOTD_TRANSIENT;
    default:
        return RNT_XROOTD_FAILED;
    }
}

rnt_xrootd_outcome classify(const Status &status)
{
    switch (status.code) {
    case XrdCl::errErrorResponse:
        return classifyServerError(status.errNo);
    case XrdCl::errLoginFailed:
    case XrdCl::errAuthFailed:
        return RNT_XROOTD_DENIED;
    case XrdCl::errInvalidArgs:
        return RNT_XROOTD_INVALID;
    case XrdCl::errInvalidAddr:
    case XrdCl::errConnectionError:
    case XrdCl::errHandShakeFailed:
    case XrdCl::errTlsError:
        return RNT_XROOTD_UNREACHABLE;
    case XrdCl::errOperationExpired:
    case XrdCl::errOperationInterrupted:
        return RNT_XROOTD_TRANSIENT;
    default:
        return Status::IsSocketError(status.code) ? RNT_XROOTD_TRANSIENT : RNT_XROOTD_FAILED;
    }
}

// Counts as traffic in flight while it lives.
class Busy
{
  public:
    Busy()
    {
        add(1);
    }
    Busy(const Busy &) = delete;
    ~Busy()
    {
        add(-1);
    }
    static void settle(unsigned milliseconds)
    {
        std::unique_lock<std::mutex> held(total().lock);
        total().changed.wait_for(held, std::chrono::milliseconds(milliseconds), [] { return total().count == 0; });
    }

  private:
    struct Total {
        std::mutex lock;
        std::condition_variable changed;
        long count = 0;
    };
    static Total &total()
    {
        static auto *const instance = new Total; // the client's threads outlive static destructors
        return *instance;
    }
    static void add(long amount)
    {
        const std::lock_guard<std::mutex> held(total().lock);
        total().count += amount;
        total().changed.notify_all();
    }
};

// Passes the reply to one request, or the failure to send it, to a function.
template <class Function> class Handler : public XrdCl::ResponseHandler
{
  public:
    explicit Handler(Function onReply) : function(std::move(onReply))
    {
    }
    void HandleResponse(Status *status, XrdCl::AnyObject *response) override
    {
        const std::unique_ptr<Status> ownedStatus(status);
        const std::unique_ptr<XrdCl::AnyObject> ownedResponse(response);
        finish(*status, response);
    }
    void finish(const Status &status, XrdCl::AnyObject *response)
    {
        const std::unique_ptr<Handler> self(this);
        function(status, response);
    }

  private:
    Busy busy;
    Function function;
};

template <class Send, class Function> void request(Send send, Function function)
{
    auto *handler = new Handler<Function>(std::move(function));
    const Status status = send(handler);
    if (!status.IsOK())
        handler->finish(status, nullptr);
}

template <class Result, class Function> Result guarded(Function function) noexcept
{
    try {
        return function();
    } catch (...) {
        return Result();
    }
}

// Not std::thread, because detaching a thread that is just ending is unsafe in glibc.
template <class Function> void runDetached(Function function)
{
    auto *copy = new Function(std::move(function));
    const auto run = [](void *argument) -> void * {
        const std::unique_ptr<Function> owned(static_cast<Function *>(argument));
        (*owned)();
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    const int failure = pthread_create(&thread, &attributes, run, copy);
    pthread_attr_destroy(&attributes);
    if (failure) {
        delete copy;
        throw std::bad_alloc();
    }
}

void closeFile(XrdCl::File *file)
{
    guarded<void>([file] {
        const File last(file);
        if (file->IsOpen())
            request([file](auto *handler) { return file->Close(handler, closeTimeoutSeconds); },
                    [last](const Status &, XrdCl::AnyObject *) {});
    });
}

rnt_buffers buffers = {size_t{16} << 20, PTHREAD_MUTEX_INITIALIZER, nullptr, 0, nullptr, 0};

void settle(unsigned milliseconds)
{
    Busy::settle(milliseconds);
    rnt_buffers_clear(&buffers);
}

// What the requests of one job share.
struct Work {
    std::mutex lock; // guards `waiter` and `result`
    rnt_xrootd_waiter waiter{};
    rnt_xrootd_result result{};
    File file;
    std::shared_ptr<char> data;
};

void fail(Work &work, rnt_xrootd_outcome outcome, const char *message)
{
    const std::lock_guard<std::mutex> held(work.lock);
    if (work.result.outcome != RNT_XROOTD_OK)
        return;
    work.result.outcome = outcome;
    snprintf(work.result.message, sizeof work.result.message, "%s", message);
}

template <class Function> void attempt(Work &work, Function function)
{
    if (!guarded<bool>([&] { return function(), true; }))
        fail(work, RNT_XROOTD_NO_MEMORY, "out of memory");
}

bool check(Work &work, const Status &status)
{
    if (status.code == XrdCl::errErrorResponse)
        fail(work, classify(status), status.GetErrorMessage().c_str());
    else if (!status.IsOK())
        fail(work, classify(status), guarded<std::string>([&] { return status.ToStr(); }).c_str());
    return status.IsOK();
}

// Each request holds a copy. Dropping the last one wakes the waiter.
using Ticket = std::shared_ptr<Work>;

Ticket makeTicket(const std::shared_ptr<Work> &work)
{
    return {work.get(), [owner = work](Work *) {
                const std::lock_guard<std::mutex> held(owner->lock);
                if (owner->waiter.wake)
                    owner->waiter.wake(owner->waiter.context);
            }};
}

uint16_t clampTimeout(unsigned seconds)
{
    return static_cast<uint16_t>(std::min<unsigned>(seconds, UINT16_MAX));
}

void sendStat(const Ticket &work, bool force, rnt_xrootd_stat *out, uint16_t timeout)
{
    request([&](auto *handler) { return work->file->Stat(force, handler, timeout); },
            [work, out](const Status &status, XrdCl::AnyObject *response) {
                XrdCl::StatInfo *info = nullptr;
                if (check(*work, status) && response)
                    response->Get(info);
                if (info)
                    *out = {true, info->GetSize(), info->GetModTime(),
                            info->ExtendedFormat() ? info->GetChangeTime() : 0,
                            std::hash<std::string>()(info->GetId())};
                else
                    fail(*work, RNT_XROOTD_FAILED, "the server did not describe the file");
            });
}

void sendOpen(const Ticket &work, const std::string &url, uint16_t timeout)
{
    request(
        [&](auto *handler) {
            return work->file->Open(url, XrdCl::OpenFlags::Read, XrdCl::Access::None, handler, timeout);
        },
        [work, timeout](const Status &status, XrdCl::AnyObject *) {
            if (check(*work, status)) // the reply held the stat, so this asks the server nothing
                attempt(*work, [&] { sendStat(work, false, &work->result.before, timeout); });
        });
}

// Returns the number of bytes asked for.
size_t sendRead(const Ticket &work, const rnt_xrootd_chunk *chunks, size_t n, char *data, uint16_t timeout)
{
    XrdCl::ChunkList list;
    size_t bytes = 0;
    for (size_t i = 0; i < n; bytes += chunks[i++].bytes)
        list.emplace_back(chunks[i].offset, chunks[i].bytes, data + bytes);
    request([&](auto *handler) { return work->file->VectorRead(list, nullptr, handler, timeout); },
            [work, bytes](const Status &status, XrdCl::AnyObject *response) {
                XrdCl::VectorReadInfo *info = nullptr;
                if (check(*work, status) && response)
                    response->Get(info);
                if (!info || info->GetSize() != bytes)
                    fail(*work, RNT_XROOTD_FAILED, "the server sent fewer bytes than were asked for");
            });
    return bytes;
}

} // namespace

struct rnt_xrootd_file {
    File file;
};

struct rnt_xrootd_job {
    std::shared_ptr<Work> work = std::make_shared<Work>();
};

namespace
{

void releaseJob(rnt_xrootd_job *job)
{
    const std::unique_ptr<rnt_xrootd_job> owned(job);
    if (!job)
        return;
    const std::lock_guard<std::mutex> held(job->work->lock);
    job->work->waiter = {};
}

// Runs `send` with a ticket for a new job. If it throws, the waiter is not woken.
template <class Send> rnt_xrootd_job *startJob(rnt_xrootd_waiter waiter, Send send)
{
    return guarded<rnt_xrootd_job *>([&] {
        Ticket ticket;
        std::unique_ptr<rnt_xrootd_job, decltype(&releaseJob)> job(new rnt_xrootd_job, releaseJob);
        ticket = makeTicket(job->work);
        ticket->waiter = waiter;
        send(ticket, clampTimeout(waiter.timeout_seconds));
        return job.release();
    });
}

bool startClient(unsigned timeoutSeconds)
{
    return guarded<bool>([=] {
        // The client shuts down when the last of these is destroyed, which can hang the process at exit.
        static const auto *const keepRunning = new EnvInitializer;
        XrdCl::Env *env = XrdCl::DefaultEnv::GetEnv(); // where XRD_* variables are set, they win
        env->PutInt("RunForkHandler", 0);
        env->PutInt("ConnectionWindow", clampTimeout(timeoutSeconds));
        env->PutInt("StreamTimeout", clampTimeout(timeoutSeconds));
        env->PutInt("TimeoutResolution", 1);
        env->PutInt("ConnectionRetry", 1);   // the caller retries
        env->PutInt("StreamErrorWindow", 0); // or a failed host is shunned for half an hour
        return keepRunning && XrdCl::DefaultEnv::GetPostMaster();
    });
}

rnt_xrootd_job *startOpen(const char *url, rnt_xrootd_waiter waiter)
{
    return startJob(waiter, [url](const Ticket &work, uint16_t timeout) {
        work->file = File(new XrdCl::File, closeFile);
        // Left to itself, the client reopens a file after a lost connection without asking whether it is the same.
        work->file->SetProperty("ReadRecovery", "false");
        // Opening looks up the host's name before it returns.
        runDetached(
            [work, timeout, text = std::string(url)] { attempt(*work, [&] { sendOpen(work, text, timeout); }); });
    });
}

rnt_xrootd_job *startRead(rnt_xrootd_file *file, const rnt_xrootd_chunk *chunks, size_t n, bool statBefore,
                          rnt_xrootd_waiter waiter)
{
    return startJob(waiter, [=](const Ticket &work, uint16_t timeout) {
        size_t bytes = 0;
        for (size_t i = 0; i < n; i++)
            bytes += chunks[i].bytes;
        work->file = file->file;
        auto *data = static_cast<char *>(rnt_buffer_take(&buffers, bytes));
        if (!data)
            throw std::bad_alloc();
        work->data.reset(data, [bytes](char *buffer) { rnt_buffer_give(&buffers, buffer, bytes, sched_getcpu()); });
        work->result.data = data;
        if (statBefore)
            sendStat(work, true, &work->result.before, timeout);
        for (size_t i = 0; i < n; i += RNT_XROOTD_MAX_CHUNKS)
            data += sendRead(work, chunks + i, std::min(n - i, RNT_XROOTD_MAX_CHUNKS), data, timeout);
        sendStat(work, true, &work->result.after, timeout);
    });
}

} // namespace

extern "C" __attribute__((visibility("default"))) const rnt_xrootd_module RNT_XROOTD_SYMBOL = {
    startClient,
    settle,
    startOpen,
    startRead,
    [](const rnt_xrootd_job *job) -> const rnt_xrootd_result * { return &job->work->result; },
    [](const rnt_xrootd_job *job) { return new (std::nothrow) rnt_xrootd_file{job->work->file}; },
    releaseJob,
    [](rnt_xrootd_file *file) { delete file; },
};
