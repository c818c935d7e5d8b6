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

// Commands: what the application asks for. One with a task ends in an outcome.

/// Binds a buffer, whose contents are in the client's memory.
struct AddBuffer {
    BufferId buffer;
    std::shared_ptr<std::byte> memory;
    std::uint64_t size = 0;
    std::string filling = {}; ///< What repeats all over the contents, if that is known.
};

struct DropBuffer {
    BufferId buffer;
};

/// Builds a program on those of these devices that lack it.
struct LoadProgram {
    std::shared_ptr<const ProgramSource> source;
    std::vector<DeviceId> devices;
};

struct RunJob {
    TaskId task;
    std::shared_ptr<const KernelCall> call;
    bool sharesOnly = false; ///< Only find out how it would be partitioned.
};

/// Gives the application a turn at some bytes of a buffer, in the client's memory.
struct HostAccess {
    enum class Kind : std::uint8_t {
        Read,
        Write,
        Reclaim ///< Reads, then forgets the devices' copies, since the application may change its own.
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

/// Copies between buffers. No piece writes what another touches. One within a buffer is onto itself, and only moves
/// the bytes to its device.
struct CopyBuffers {
    struct Piece {
        BufferId from;
        Interval bytes;
        BufferId to;
        std::uint64_t at = 0;
        std::optional<DeviceId> device = {}; ///< Where the copy should lie. With none, beside the original.
        bool pins = false; ///< It is all of a buffer onto itself, whose latest copy that device is to keep from now on.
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

struct CancelJob {
    TaskId task;
};

// Observations: what happened.

/// A device takes the next free id.
struct MemberJoined {
    DeviceInfo info;
    double roundTripSeconds = 0;
    Contact contact = {};
};

/// Its instructions still end, each with an error.
struct MemberLost {
    DeviceId device;
    std::string reason;
    bool crashed = false; ///< One of its kernels is to blame.
};

/// It takes no more work, and asks to be dismissed once its data is elsewhere.
struct MemberLeaving {
    DeviceId device;
    std::string reason;
};

struct MemberLoaded {
    DeviceId device;
    Load load;
};

/// What earlier grids have measured.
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

/// The planner is a function of the sequence of these alone.
struct LogEntry {
    using Event = std::variant<AddBuffer, DropBuffer, LoadProgram, RunJob, HostAccess, FillBuffer, CopyBuffers, CopyBox,
                               CancelJob, MemberJoined, MemberLost, MemberLeaving, MemberLoaded, HistoryLoaded,
                               PeersDisconnected, InstructionsEnded, Tick>;

    double seconds = 0; ///< Since the grid opened.
    Event event;
};

} // namespace jcl::protocol
