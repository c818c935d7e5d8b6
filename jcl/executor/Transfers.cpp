#include <jcl/executor/Transfers.h>

#include <jcl/system/Cores.h>
#include <jcl/system/Memory.h>

#include <atomic>
#include <cstring>
#include <optional>

namespace jcl::executor {
namespace {

/// Turns a cl::Error into a DeviceError with a readable message.
template <class Call> auto explained(Call call) {
    try {
        return call();
    } catch (const cl::Error& error) {
        throw DeviceError(describe(error));
    }
}

} // namespace

/// Hands out the blocks of one transfer to the threads that share it.
class Transfers::Blocks {
public:
    explicit Blocks(std::uint64_t size) : _size(size) {}

    /// Empty once there are none left.
    protocol::Interval next() {
        const std::uint64_t begin = _next.fetch_add(Staging::blockBytes);
        return {begin, std::min(begin + Staging::blockBytes, _size)};
    }

private:
    const std::uint64_t _size;
    std::atomic<std::uint64_t> _next = 0;
};

DataChannel::Done Transfers::reported(protocol::InstructionId id) {
    return [this, id](const std::string& error) { _report({id, 0, error}); };
}

DataChannel::Done Transfers::onceWritten(DataChannel::Done done) {
    return [this, done = std::move(done)](std::string error) {
        try {
            _staging.finishWrites();
        } catch (const cl::Error& failure) {
            error = describe(failure);
        }
        done(error);
    };
}

DataChannel::Done Transfers::timed(protocol::InstructionId id, Clock::time_point& lastEnd) {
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

void Transfers::inBlocks(std::uint64_t size, std::function<void(Blocks&)> task, DataChannel::Done done) {
    struct Shared {
        std::function<void(Blocks&)> task;
        DataChannel::Done done;
        Blocks blocks;
        std::atomic<std::size_t> working;
        std::once_flag failed = {};
        std::string error = {};
    };
    const std::size_t threads = std::min<std::uint64_t>(system::copyThreads(), ((size - 1) / Staging::blockBytes) + 1);
    const std::shared_ptr<Shared> shared(new Shared{std::move(task), std::move(done), Blocks(size), threads});
    for (std::size_t i = 0; i < threads; ++i) {
        _pool.post([shared] {
            try {
                shared->task(shared->blocks);
            } catch (const std::exception& error) {
                std::call_once(shared->failed, [&] { shared->error = describe(error); });
            }
            if (--shared->working == 0) {
                shared->task = nullptr;
                shared->done(shared->error);
            }
        });
    }
}

void Transfers::receive(protocol::InstructionId id, DataChannel::Route route, WindowPointer window,
                        const protocol::Strided& bytes, const std::byte* host) {
    const auto sink = [this, bytes, window = std::move(window)](std::uint64_t offset,
                                                                std::span<const std::byte> piece) {
        explained([&] { _staging.write(existing(window), {bytes, {offset, offset + piece.size()}}, piece.data()); });
    };
    const DataChannel::Done done = onceWritten(route.other.isClient() ? timed(id, _lastUpload) : reported(id));
    if (_dataChannel != nullptr && host == nullptr)
        return _dataChannel->receive(route, bytes.size(), sink, done);
    const auto copy = [sink, host](Blocks& blocks) {
        for (protocol::Interval block; !(block = blocks.next()).empty();)
            sink(block.begin, {host + block.begin, block.size()});
    };
    inBlocks(bytes.size(), copy, done);
}

void Transfers::send(protocol::InstructionId id, DataChannel::Route route, WindowPointer window,
                     const protocol::Strided& bytes, std::byte* host) {
    const auto read = [this, bytes, window = std::move(window)](std::uint64_t offset, std::size_t size) {
        return _staging.read(window, {bytes, {offset, offset + size}});
    };
    const DataChannel::Done done = route.other.isClient() ? timed(id, _lastDownload) : reported(id);
    if (_dataChannel != nullptr && host == nullptr) {
        const auto source = [read](std::uint64_t offset, std::size_t size) {
            return explained([&] { return read(offset, size).take(); });
        };
        return _dataChannel->send(route, bytes.size(), source, done);
    }
    const auto copy = [read, host](Blocks& blocks) {
        // Each block is copied while the next is on its way.
        std::optional<Staging::Reading> current;
        std::uint64_t offset = 0;
        do {
            const protocol::Interval block = blocks.next();
            auto ahead = block.empty() ? std::nullopt : std::optional(read(block.begin, block.size()));
            if (current)
                system::streamMemory(host + offset, current->take().bytes);
            current = std::move(ahead);
            offset = block.begin;
        } while (current);
    };
    inBlocks(bytes.size(), copy, done);
}

void Transfers::copy(protocol::InstructionId id, const WindowPointer& from, const WindowPointer& to,
                     const protocol::Copy& copy) {
    const std::byte* source = existing(from).shared.get() + from->offsetOf(copy.bytes);
    std::byte* destination = existing(to).shared.get() + to->offsetOf(copy.destination());
    if (copy.box.exists())
        return inBlocks(
            1, [source, destination, from, to, box = copy.box](Blocks&) { box.copy(source, destination); },
            reported(id));
    const auto task = [source, destination, from, to](Blocks& blocks) {
        for (protocol::Interval block; !(block = blocks.next()).empty();)
            std::memmove(destination + block.begin, source + block.begin, block.size());
    };
    inBlocks(copy.bytes.size(), task, reported(id));
}

void Transfers::fill(protocol::InstructionId id, const WindowPointer& window, const protocol::Fill& fill) {
    const auto task = [this, window, offset = existing(window).offsetOf(fill.bytes.hull()), fill](Blocks& blocks) {
        const bool inPlace = window->shared && fill.bytes.isPlain();
        std::vector<std::byte> made;
        for (protocol::Interval block; !(block = blocks.next()).empty();) {
            made.resize(inPlace ? 0 : block.size());
            std::byte* memory = inPlace ? window->shared.get() + offset + block.begin : made.data();
            system::fillMemory({memory, block.size()}, fill.pattern, block.begin);
            if (!inPlace)
                _staging.write(*window, {fill.bytes, block}, made.data());
        }
    };
    inBlocks(fill.bytes.size(), task, onceWritten(reported(id)));
}

} // namespace jcl::executor
