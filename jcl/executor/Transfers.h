#pragma once

#include <jcl/executor/Staging.h>
#include <jcl/protocol/Instruction.h>
#include <jcl/system/TaskPool.h>

#include <chrono>

namespace jcl::executor {

/// Runs large transfers in blocks, on several threads, while kernels run. Thread-safe.
///
/// A window may be null. The transfer then fails, but still runs to its end, since the other side is waiting for it.
class Transfers {
public:
    using Report = std::function<void(protocol::Completion)>;

    /// With no `dataChannel`, the client is this process. `report` is never called from inside a method of this class.
    Transfers(Staging& staging, system::TaskPool& pool, DataChannel* dataChannel, Report report)
        : _staging(staging), _pool(pool), _dataChannel(dataChannel), _report(std::move(report)) {}

    /// Writes the window from `host`, or if that is null from the other end of the route.
    void receive(protocol::InstructionId id, DataChannel::Route route, WindowPointer window,
                 const protocol::Strided& bytes, const std::byte* host = nullptr);
    /// Reads the window into `host`, or if that is null sends it to the other end of the route.
    void send(protocol::InstructionId id, DataChannel::Route route, WindowPointer window,
              const protocol::Strided& bytes, std::byte* host = nullptr);

    /// `copy` needs both windows in host memory. `copy` and `fill` throw if a window is null or lacks the bytes.
    void copy(protocol::InstructionId id, const WindowPointer& from, const WindowPointer& to,
              const protocol::Copy& copy);
    void fill(protocol::InstructionId id, const WindowPointer& window, const protocol::Fill& fill);

private:
    using Clock = std::chrono::steady_clock;
    class Blocks;

    void inBlocks(std::uint64_t size, std::function<void(Blocks&)> task, DataChannel::Done done);
    DataChannel::Done reported(protocol::InstructionId id);
    DataChannel::Done timed(protocol::InstructionId id, Clock::time_point& lastEnd);
    DataChannel::Done onceWritten(DataChannel::Done done);

    Staging& _staging;
    system::TaskPool& _pool;
    DataChannel* const _dataChannel;
    const Report _report;
    std::mutex _mutex;
    Clock::time_point _lastUpload;
    Clock::time_point _lastDownload;
};

} // namespace jcl::executor
