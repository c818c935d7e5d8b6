#pragma once

#include <jcl/protocol/Box.h>
#include <jcl/protocol/Contact.h>
#include <jcl/protocol/Ids.h>
#include <jcl/protocol/Interval.h>
#include <jcl/protocol/NdRange.h>
#include <jcl/protocol/Pooled.h>
#include <jcl/protocol/ProgramSource.h>
#include <jcl/protocol/Signature.h>
#include <jcl/protocol/Strided.h>

#include <memory>
#include <string>
#include <variant>
#include <vector>

// Byte intervals count from the start of the buffer, not of the window. Pointers to the client's memory are not sent.

namespace jcl::protocol {

/// A transfer up to this size travels inside its instruction or completion.
inline constexpr std::uint64_t maxInlineBytes = 16 << 10;

/// A `Send` up to this size does not wait for the receiver's request.
inline constexpr std::uint64_t maxEagerBytes = 64 << 10;

/// An address in the memory that the client shares with the executor, which stands for a pointer.
struct SharedAddress {
    Interval block; ///< In the client's file. Empty if there is no such address.
    std::uint64_t offset = 0;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & block & offset; }
};

/// Builds a program on the device.
struct Build {
    std::shared_ptr<const ProgramSource> source;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & source; }
};

/// Frees a program's build on the device.
struct Forget {
    ProgramId program;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & program; }
};

/// Makes a window: device memory for some bytes of one buffer.
struct Allocate {
    WindowId window;
    Interval bytes;
    std::uint64_t unused = 0; ///< How many of the bytes will never be accessed. Only for sparse windows.

    [[nodiscard]] std::uint64_t used() const { return bytes.size() - std::min(unused, bytes.size()); }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & window & bytes & unused;
    }
};

/// Frees a window.
struct Release {
    WindowId window;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & window; }
};

/// Copies bytes from the client to a window.
struct Upload {
    WindowId window;
    Strided bytes;
    const std::byte* host = nullptr; ///< Those bytes in the client's memory, packed.
    std::string inlined = {};
    SharedAddress shared = {};
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & window & bytes & inlined & shared;
    }
};

/// Copies bytes from a window to the client.
struct Download {
    WindowId window;
    Strided bytes;
    std::byte* host = nullptr; ///< Where those bytes go, packed.
    SharedAddress shared = {};

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & window & bytes & shared;
    }
};

/// Copies bytes between two windows of one device, or within the client's memory.
struct Copy {
    WindowId from;
    WindowId to;
    Interval bytes;                    ///< In the source's buffer.
    std::uint64_t at = 0;              ///< The offset in the destination's buffer. The ranges do not overlap.
    const std::byte* source = nullptr; ///< For a copy in the client, the address of the source.
    std::byte* host = nullptr;         ///< For a copy in the client, the address of the destination.
    Box box = {};                      ///< If the box exists, only its rows are copied.
    bool compares = false;             ///< Only in the client: nothing is copied, and it fails if the bytes differ.

    [[nodiscard]] Interval destination() const { return {at, at + (box.exists() ? box.reach(box.to) : bytes.size())}; }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & from & to & bytes & at & box;
    }
};

/// Fills bytes with a repeating pattern, which starts at the first of them. Several rows each hold whole patterns.
struct Fill {
    WindowId window;
    Strided bytes;
    std::string pattern;
    std::byte* host = nullptr; ///< For a fill in the client, the address of the first byte.
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & window & bytes & pattern;
    }
};

/// Sends bytes from a window to another executor.
struct Send {
    WindowId window;
    Strided bytes;
    DeviceId peer;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & window & bytes & peer; }
};

/// Receives bytes from another executor into a window. It waits for its `Send` itself, so `after` need not name that.
struct Receive {
    WindowId window;
    Strided bytes;
    DeviceId peer;
    InstructionId send;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & window & bytes & peer & send;
    }
};

/// Connects to another executor. If it succeeds, each can send to the other.
struct ConnectPeer {
    DeviceId peer;
    Contact contact;
    double limitSeconds = 0;
    DeviceId self = {}; ///< The id by which the peer knows this executor.
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & peer & contact & limitSeconds & self;
    }
};

/// Fails all transfers with another executor, present and future.
struct DisconnectPeer {
    DeviceId peer;
    std::string reason;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & peer & reason; }
};

/// One argument of a `Launch`. Its kind says which fields are used.
struct LaunchArgument {
    enum class Kind : std::uint8_t { Value, Local, Window, Image, Sampler, Null, ClientMemory };

    Kind kind = Kind::Value;
    std::string value = {}; ///< For an image, its `ImageShape`; for a sampler, its `SamplerModes`.
    WindowId window = {};
    /// For local memory, its size. For the client's memory, the part that the kernel accesses, counted from its
    /// pointer. For a window, the part of the buffer that the kernel's pointer points to; empty is all of the buffer.
    Interval bytes = {};
    std::byte* host = nullptr;  ///< For the client's memory, the address of the first of `bytes`.
    InstructionId version = {}; ///< For an image: the last instruction that wrote to its window.
    bool written = false;       ///< For an image: whether the kernel may change it.
    SharedAddress shared = {};

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive.enumeration(kind, Kind::ClientMemory);
        archive & value & window & bytes;
        if (kind == Kind::Image)
            archive & version & written;
        if (kind == Kind::ClientMemory)
            archive & shared;
    }
};

/// Runs some steps of a range. The work-item functions answer as for the whole range.
struct Launch {
    ProgramId program;
    std::uint64_t kernel = 0; ///< The index among the program's signatures on this device.
    NdRange range;            ///< The whole job's. The group need not divide it; with none, the driver chooses.
    Interval steps;           ///< From 0, whatever the range's offset.
    PooledVector<LaunchArgument> arguments;
    double expectedSeconds = 0; ///< 0 if unknown.
    bool timed = false;         ///< The time must be measured, not estimated.
    bool quiet = false;         ///< Drop what the kernel prints, which has been shown before. Not sent.

    /// Whether it should take no longer than a message.
    [[nodiscard]] bool isBrief() const { return expectedSeconds > 0 && expectedSeconds < 200e-6; }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & program & kernel & range & steps & arguments & expectedSeconds & timed;
    }
};

/// Brings at most `maxInlineBytes` of a window to the planner, as the answer in its completion.
struct Peek {
    WindowId window;
    Interval bytes;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & window & bytes; }
};

/// Answers with the `ValueBounds` of a buffer in the client's memory. It is never sent.
struct FindBounds {
    const std::byte* host = nullptr;
    std::uint64_t size = 0;
    std::uint64_t width = 0;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & size & width; }
};

/// Lets the application read or write a buffer's memory in the client. It is never sent.
struct GrantAccess {
    TaskId task;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & task; }
};

using InstructionIds = PooledVector<InstructionId>;

/// One operation of the plan, for one device.
struct Instruction {
    using Operation = std::variant<Build, Forget, Allocate, Release, Upload, Download, Copy, Fill, Send, Receive,
                                   ConnectPeer, DisconnectPeer, Launch, GrantAccess, Peek, FindBounds>;

    InstructionId id;
    Location location;    ///< Where it runs. Not sent.
    InstructionIds after; ///< Earlier instructions that must have ended, with success or not.
    Operation operation;
    bool traced = false; ///< The completion must report when the instruction ran.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & id & after & operation & traced;
    }
};

/// How an instruction ended. Every instruction has exactly one completion.
struct Completion {
    InstructionId id;
    double seconds = 0;                     ///< The duration of a launch or a bulk transfer.
    std::string error = {};                 ///< Empty on success. For a failed build, the compiler's log.
    std::string data = {};                  ///< What a launch printed, or a small download's bytes.
    std::vector<Signature> signatures = {}; ///< The kernels of a build.
    bool fatal = false;                     ///< The error has left the device unusable for this executor.
    std::string log = {};                   ///< The log of a build that succeeded.
    bool wrongOptions = false;              ///< A build failed because of its options.
    std::uint64_t endedAt = 0;              ///< When a timed launch ended, in nanoseconds of the device's clock.
    double contention = 0;   ///< How many other clients kept the device busy during a launch, on average.
    Interval traced = {};    ///< When a traced instruction ran, in nanoseconds of the executor's clock.
    std::string answer = {}; ///< What a `Peek` or a `FindBounds` has found.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & id & seconds & error & data & signatures & fatal & log & wrongOptions & endedAt & contention &
            traced & answer;
    }
};

} // namespace jcl::protocol
