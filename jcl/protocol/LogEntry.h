#pragma once

#include <jcl/protocol/Box.h>
#include <jcl/protocol/DeviceInfo.h>
#include <jcl/protocol/Instruction.h>
#include <jcl/protocol/KernelCall.h>
#include <jcl/protocol/KernelHistory.h>
#include <jcl/protocol/Load.h>

#include <memory>
#include <optional>
#include <variant>

namespace jcl::protocol {

// Commands: what the application asks for. Each command with a `TaskId` ends in an `Outcome`.

/// Binds a buffer, whose contents are in the client's memory.
struct AddBuffer {
    BufferId buffer;
    std::shared_ptr<std::byte> memory;
    std::uint64_t size = 0;
    std::string fillPattern = {}; ///< The pattern that fills all of the buffer, if that is known.
    bool shared = false;          ///< Executors on this machine can map the memory.
};

struct DropBuffer {
    BufferId buffer;
};

/// Builds a program on each of these devices that has not built it.
struct LoadProgram {
    std::shared_ptr<const ProgramSource> source;
    std::vector<DeviceId> devices;
};

struct RunJob {
    TaskId task;
    std::shared_ptr<const KernelCall> call;
    bool sharesOnly = false; ///< Only compute how the job would be partitioned.
};

/// Lets the application read or write some bytes of a buffer, in the client's memory.
struct HostAccess {
    enum class Kind : std::uint8_t {
        Read,
        Write,
        Reclaim, ///< Reads, then forgets the devices' copies, since the application may change its memory.
        Map      ///< Like `Reclaim`, but the devices keep their copies: a `Write` follows any change.
    };

    TaskId task;
    BufferId buffer;
    Interval bytes;
    Kind kind = Kind::Read;
};

/// Repeats a pattern over some bytes, from the first of them on.
struct FillBuffer {
    TaskId task;
    BufferId buffer;
    Interval bytes;
    std::string pattern;
};

/// Copies between buffers. No piece writes bytes that another piece accesses. A piece within one buffer must copy bytes
/// onto themselves; its only effect is to bring those bytes to its device.
struct CopyBuffers {
    struct Piece {
        BufferId from;
        Interval bytes;
        BufferId to;
        std::uint64_t at = 0;
        std::optional<DeviceId> device = {}; ///< Where the copy is made; by default, where the source is.
        bool pins = false; ///< The piece is a whole buffer onto itself, and `device` must always keep the latest copy.
        /// `to`, or with a `device` then `from`, stays in the client. Its bytes travel without a stop in the client's
        /// copy of the other buffer.
        bool direct = false;
    };

    TaskId task;
    std::vector<Piece> pieces;
};

/// Copies rows between two buffers or within one, and leaves the bytes between them alone. The rows do not overlap.
struct CopyBox {
    TaskId task;
    BufferId from;
    std::uint64_t first = 0; ///< Where the first row lies in the source.
    BufferId to;
    std::uint64_t at = 0;
    Box box;
    std::optional<DeviceId> device; ///< Makes the copy, unless the data is in the client. By default, any holder does.
};

/// Replaces the call of a job that `awaitsFootprints`. Only that flag, the modes, the patterns and `whyWhole` may
/// differ. No pattern may have a table, whose segments would not agree with the job's units.
struct NarrowJob {
    TaskId task;
    std::shared_ptr<const KernelCall> call;
};

struct CancelJob {
    TaskId task;
};

// Observations: what happened.

/// A device has joined the grid, and takes the next free id.
struct MemberJoined {
    DeviceInfo info;
    double roundTripSeconds = 0;
    Contact contact = {};

    /// Whether it is on the client's machine.
    [[nodiscard]] bool isNear() const { return info.isLocal() || info.sharesMemory || contact.loopback; }
};

/// A member is lost. Its pending instructions still end, each with an error.
struct MemberLost {
    DeviceId device;
    std::string reason;
    bool crashed = false; ///< One of its kernels crashed the executor.
};

/// A member takes no more work, and wants to be disconnected once its data is elsewhere.
struct MemberLeaving {
    DeviceId device;
    std::string reason;
};

/// The contention on a member, which is the load from its other clients, has changed.
struct MemberLoadChanged {
    DeviceId device;
    Load load;
};

/// The kernel timings that earlier grids saved for a program.
struct HistoryLoaded {
    ProgramHistory past;
};

/// The connection between two executors has broken.
struct PeersDisconnected {
    DeviceId first;
    DeviceId second;
};

struct InstructionsEnded {
    std::vector<Completion> completions;
};

/// Time has passed.
struct Tick {};

/// One command or observation. The planner is a function of the sequence of these entries alone.
struct LogEntry {
    using Event = std::variant<AddBuffer, DropBuffer, LoadProgram, RunJob, HostAccess, FillBuffer, CopyBuffers, CopyBox,
                               NarrowJob, CancelJob, MemberJoined, MemberLost, MemberLeaving, MemberLoadChanged,
                               HistoryLoaded, PeersDisconnected, InstructionsEnded, Tick>;

    double seconds = 0; ///< Since the grid opened.
    Event event;
};

} // namespace jcl::protocol
