#pragma once

#include <jcl/protocol/Box.h>
#include <jcl/protocol/Contact.h>
#include <jcl/protocol/Ids.h>
#include <jcl/protocol/Interval.h>
#include <jcl/protocol/NdRange.h>
#include <jcl/protocol/ProgramSource.h>
#include <jcl/protocol/Signature.h>

#include <memory>
#include <string>
#include <variant>
#include <vector>

// Intervals of bytes are always in the buffer's terms, not the window's. Pointers to the client's memory do not travel.

namespace jcl::protocol {

/// A transfer up to this size travels inside its instruction or completion.
inline constexpr std::uint64_t maxInlineBytes = 16 << 10;

/// A `Send` up to this size does not wait to be asked.
inline constexpr std::uint64_t maxPostedBytes = 64 << 10;

struct Build {
    std::shared_ptr<const ProgramSource> source;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & source; }
};

struct Forget {
    ProgramId program;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & program; }
};

/// Makes a window: device memory for some bytes of one buffer.
struct Allocate {
    WindowId window;
    Interval bytes;
    std::uint64_t unused = 0; ///< So many of them will never be touched. Only where windows may be sparse.

    [[nodiscard]] std::uint64_t used() const { return bytes.size() - std::min(unused, bytes.size()); }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & window & bytes & unused;
    }
};

struct Release {
    WindowId window;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & window; }
};

/// From the client to a window.
struct Upload {
    WindowId window;
    Interval bytes;
    const std::byte* host = nullptr; ///< The first of those bytes.
    std::string inlined = {};
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & window & bytes & inlined;
    }
};

/// From a window to the client.
struct Download {
    WindowId window;
    Interval bytes;
    std::byte* host = nullptr; ///< Where the first of those bytes goes.
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & window & bytes; }
};

/// Between two windows of one device, or within the client's memory.
struct Copy {
    WindowId from;
    WindowId to;
    Interval bytes;                    ///< Of the source.
    std::uint64_t at = 0;              ///< Where they go in the destination's buffer, where they overlap no source.
    const std::byte* source = nullptr; ///< In the client, the first of those bytes.
    std::byte* host = nullptr;         ///< In the client, where it goes.
    Box box = {};                      ///< If there is one, only its rows are copied.

    [[nodiscard]] Interval destination() const { return {at, at + (box.exists() ? box.reach(box.to) : bytes.size())}; }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & from & to & bytes & at & box;
    }
};

/// Repeats a pattern, which starts anew at the first of the bytes.
struct Fill {
    WindowId window;
    Interval bytes;
    std::string pattern;
    std::byte* host = nullptr; ///< In the client, the first of those bytes.
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & window & bytes & pattern;
    }
};

/// From a window to another executor.
struct Send {
    WindowId window;
    Interval bytes;
    DeviceId peer;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & window & bytes & peer; }
};

/// From another executor to a window. It waits for its `Send` by itself, so it need not come after it.
struct Receive {
    WindowId window;
    Interval bytes;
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
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & peer & contact & limitSeconds;
    }
};

/// Fails all transfers with another executor, present and future.
struct DisconnectPeer {
    DeviceId peer;
    std::string reason;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & peer & reason; }
};

struct LaunchArgument {
    enum class Kind : std::uint8_t { Value, Local, Window, Image, Sampler, Null, ClientMemory };

    Kind kind = Kind::Value;
    std::string value = {}; ///< Of an image, its `ImageShape`; of a sampler, its `SamplerModes`.
    WindowId window = {};
    /// Of local memory; the part of the client's memory that the kernel touches; or, in a window's buffer, those to
    /// whose first the kernel's pointer points. Empty is all of the buffer.
    Interval bytes = {};
    std::byte* host = nullptr;  ///< The first of those bytes of the client's.
    InstructionId version = {}; ///< Of an image: the last instruction that wrote to its window.
    bool written = false;       ///< Of an image: whether the kernel may change it.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive.enumeration(kind, Kind::Null);
        archive & value & window & bytes;
        if (kind == Kind::Image)
            archive & version & written;
    }
};

/// Runs some steps of a range's last dimension, so that the kernel cannot tell that it is a part.
struct Launch {
    ProgramId program;
    std::uint64_t kernel = 0; ///< Its place among the program's signatures on this device.
    NdRange range;            ///< The whole job's. Its group may leave a tail; with none, the driver chooses.
    Interval steps;           ///< From 0, whatever the range's offset.
    std::vector<LaunchArgument> arguments;
    double expectedSeconds = 0; ///< 0 if unknown.
    bool timed = false;         ///< Its own time is wanted, and no estimate.
    bool quiet = false;         ///< What it prints has been shown before. It does not travel.

    /// Whether it should take no longer than a message.
    [[nodiscard]] bool isBrief() const { return expectedSeconds > 0 && expectedSeconds < 200e-6; }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & program & kernel & range & steps & arguments & expectedSeconds & timed;
    }
};

/// The application's own turn at a buffer's memory. It never leaves the client.
struct GrantAccess {
    TaskId task;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & task; }
};

/// One step of the plan, for one device.
struct Instruction {
    using Operation = std::variant<Build, Forget, Allocate, Release, Upload, Download, Copy, Fill, Send, Receive,
                                   ConnectPeer, DisconnectPeer, Launch, GrantAccess>;

    InstructionId id;
    Location location;                ///< Where it runs. It is not sent.
    std::vector<InstructionId> after; ///< Earlier instructions that must have ended, well or not.
    Operation operation;
    bool traced = false; ///< Its completion is to tell when it ran.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & id & after & operation & traced;
    }
};

/// How an instruction ended. Every instruction has exactly one.
struct Completion {
    InstructionId id;
    double seconds = 0;                     ///< Of a launch or a bulk transfer.
    std::string error = {};                 ///< Empty is success. Of a build, the compiler's log.
    std::string data = {};                  ///< What a launch printed, or a small download's bytes.
    std::vector<Signature> signatures = {}; ///< Of a build.
    bool fatal = false;                     ///< The error has left the device unusable for this executor.
    std::string log = {};                   ///< Of a build that succeeded.
    bool wrongOptions = false;              ///< A build failed for its options.
    std::uint64_t endedAt = 0;              ///< Of a timed launch, in nanoseconds of the device's clock.
    double contention = 0; ///< Of a launch: how many other clients kept the device busy meanwhile, on average.
    Interval traced = {};  ///< When it ran, if that was asked for, in nanoseconds of the executor's clock.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & id & seconds & error & data & signatures & fatal & log & wrongOptions & endedAt & contention & traced;
    }
};

} // namespace jcl::protocol
