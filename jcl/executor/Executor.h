#pragma once

#include <jcl/executor/DataChannel.h>
#include <jcl/protocol/Instruction.h>

#include <functional>
#include <memory>

namespace jcl::executor {

/// Runs one client's instructions on one device, each as soon as its dependencies allow. Thread-safe.
class Executor {
public:
    /// Calls never overlap, and may call `submit`. In the client's process they never come from inside `submit`.
    using Report = std::function<void(std::vector<protocol::Completion>)>;

    struct Setup {
        std::size_t device = 0; ///< Its index in `listDevices()`.
        std::uint64_t computeUnits = 0;
        std::string cacheFolder;
        Report report;
        DataChannel* dataChannel = nullptr; ///< Null if the client is this process, and it has no peers.
        /// Returns what kernels have printed since the last call. If unset, their output is not captured.
        std::function<std::string()> takePrinted = {};
        std::uint64_t memoryLimit = 0; ///< In bytes, for all windows together; 0 is no limit.
        std::size_t mostWindows = 1 << 20;
        std::size_t mostPrograms = 4096;
        bool inClient = false; ///< The client is this process even though `dataChannel` is set.
    };

    /// Throws DeviceError if the device cannot be opened.
    explicit Executor(Setup setup);
    Executor(const Executor&) = delete;
    Executor& operator=(const Executor&) = delete;
    /// Stops reporting, waits for the instructions that have started, and drops the others.
    ~Executor();

    /// Waits for a report in progress, and suppresses all later reports.
    void silence();

    /// Loads the driver's compiler, so that the first real build is quick.
    void warmUp();
    /// The supported image formats, keyed by `Properties::formatQuery`.
    [[nodiscard]] protocol::Properties imageFormats() const;

    /// Never blocks for long. An invalid instruction ends with an error; one whose id is already pending is ignored.
    void submit(std::vector<protocol::Instruction> instructions, const std::vector<protocol::InstructionId>& abandoned);

    /// While it is polled, what ends on the device is reported only from `poll`, which returns whether there was any.
    void setPolled(bool polled);
    bool poll();

    /// Whether the device has commands to run. Does not block.
    [[nodiscard]] bool computing() const;

    /// Accepts a peer's eager message: the bytes of the instruction `send`, or the `error` that replaces them.
    void deliver(protocol::InstructionId send, std::span<const std::byte> bytes, std::string_view error);

private:
    class State;
    std::unique_ptr<State> _state;
};

} // namespace jcl::executor
