#pragma once

#include <jcl/executor/DataChannel.h>
#include <jcl/protocol/Instruction.h>

#include <functional>
#include <memory>

namespace jcl::executor {

/// Runs one client's instructions on one device, each as soon as those that it comes after allow. Thread-safe.
class Executor {
public:
    /// Is called one call at a time, and may call `submit`. Never from within that in the client's process.
    using Report = std::function<void(std::vector<protocol::Completion>)>;

    struct Setup {
        std::size_t device = 0; ///< Its index in `listDevices()`.
        std::uint64_t computeUnits = 0;
        std::string cacheFolder;
        Report report;
        DataChannel* dataChannel = nullptr; ///< Null if the client is this process, and it has no peers.
        /// Returns what kernels have printed since its last call. With none, their output stays where it went.
        std::function<std::string()> takePrinted = {};
        std::uint64_t memoryLimit = 0; ///< Of all windows together; 0 is none.
        std::size_t mostWindows = 1 << 20;
        std::size_t mostPrograms = 4096;
        bool inClient = false; ///< The client is this process although it has a conduit.
        /// Called from any thread, perhaps often, while the last of the work is about to end.
        std::function<void()> announce = {};
    };

    /// Throws DeviceError if the device cannot be opened.
    explicit Executor(Setup setup);
    Executor(const Executor&) = delete;
    Executor& operator=(const Executor&) = delete;
    /// Waits for what has started, and drops the rest. Nothing is reported once it has begun.
    ~Executor();

    /// Waits for a report that is being made, and makes no more.
    void silence();

    /// Loads the driver's compiler, so that the first real build is quick.
    void warmUp();
    /// By `Properties::formatQuery`.
    [[nodiscard]] protocol::Properties imageFormats() const;

    /// Never blocks for long. An instruction that makes no sense ends with an error; one whose id is in use is ignored.
    void submit(std::vector<protocol::Instruction> instructions, const std::vector<protocol::InstructionId>& abandoned);

    /// Whether the device has commands to run. Does not block.
    [[nodiscard]] bool computing() const;

    /// Takes what a peer has posted: the bytes of that `Send`, or else why they are missing.
    void deliver(protocol::InstructionId send, std::span<const std::byte> bytes, std::string_view error);

private:
    class State;
    std::unique_ptr<State> _state;
};

} // namespace jcl::executor
