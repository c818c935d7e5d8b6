#include <jcl/executor/Transfers.h>

#include <jcl/system/Cores.h>

#include <atomic>
#include <cstring>

namespace jcl::executor {
namespace {

/// Turns OpenCL's exceptions into ones that explain themselves.
template <class Call> auto explained(Call call) {
    try {
        return call();
    } catch (const cl::Error& error) {
        throw DeviceError(describe(error));
    }
}

} // namespace

Conduit::Done Transfers::timed(protocol::InstructionId id, Clock::time_point& lastEnd) {
    // Transfers queue for one link, so each is timed from the end of the one before.
    return [this, id, &lastEnd, start = Clock::now()](const std::string& error) {
        std::unique_lock lock(_mutex);
        const Clock::time_point from = std::max(start, lastEnd);
        lastEnd = Clock::now();
        const double seconds = std::chrono::duration<double>(lastEnd - from).count();
        lock.unlock();
        _report({id, seconds, error});
    };
}

void Transfers::inBlocks(std::uint64_t size, BlockTask task, Conduit::Done done) {
    struct Shared {
        BlockTask task;
        Conduit::Done done;
        std::atomic<std::uint64_t> next = 0;
        std::atomic<std::size_t> working = 0;
        std::once_flag failed = {};
        std::string error = {};
    };
    const auto shared = std::make_shared<Shared>(std::move(task), std::move(done));
    const std::size_t threads = std::min<std::uint64_t>(system::copyThreads(), ((size - 1) / Staging::blockBytes) + 1);
    shared->working = threads;
    for (std::size_t i = 0; i < threads; ++i) {
        _pool.post([shared, size] {
            try {
                for (std::uint64_t at = 0; (at = shared->next.fetch_add(Staging::blockBytes)) < size;)
                    shared->task(at, std::min<std::uint64_t>(Staging::blockBytes, size - at));
            } catch (const std::exception& error) {
                std::call_once(shared->failed, [&] { shared->error = error.what(); });
            }
            if (--shared->working == 0) {
                shared->task = nullptr;
                shared->done(shared->error);
            }
        });
    }
}

void Transfers::upload(protocol::InstructionId id, const protocol::Upload& upload, WindowPointer window) {
    const auto sink = [this, bytes = upload.bytes, window = std::move(window)](std::uint64_t offset,
                                                                               std::span<const std::byte> piece) {
        const Window& into = existing(window);
        explained([&] { _staging.write(into, into.offsetOf(bytes) + offset, piece); });
    };
    if (_conduit != nullptr)
        return _conduit->receive(id, upload.bytes.size(), sink, timed(id, _lastUpload));
    inBlocks(
        upload.bytes.size(),
        [sink, host = upload.host](std::uint64_t offset, std::size_t size) { sink(offset, {host + offset, size}); },
        timed(id, _lastUpload));
}

void Transfers::download(protocol::InstructionId id, const protocol::Download& download, WindowPointer window) {
    const auto source = [this, bytes = download.bytes, window = std::move(window)](std::uint64_t offset,
                                                                                   std::size_t size) {
        return explained([&] { return _staging.read(window, existing(window).offsetOf(bytes) + offset, size); });
    };
    if (_conduit != nullptr)
        return _conduit->send(id, download.bytes.size(), source, timed(id, _lastDownload));
    inBlocks(
        download.bytes.size(),
        [source, host = download.host](std::uint64_t offset, std::size_t size) {
            std::memcpy(host + offset, source(offset, size).bytes.data(), size);
        },
        timed(id, _lastDownload));
}

void Transfers::copy(protocol::InstructionId id, protocol::Interval bytes, const WindowPointer& from,
                     const WindowPointer& to) {
    const std::byte* source = from ? from->shared.get() + from->offsetOf(bytes) : nullptr;
    std::byte* destination = to->shared.get() + to->offsetOf(bytes);
    inBlocks(
        bytes.size(),
        [source, destination, from, to](std::uint64_t offset, std::size_t size) {
            if (source != nullptr)
                std::memcpy(destination + offset, source + offset, size);
            else
                std::memset(destination + offset, 0, size);
        },
        [this, id](const std::string& error) { _report({id, 0, error}); });
}

} // namespace jcl::executor
