#pragma once

#include <jcl/protocol/DeviceInfo.h>
#include <jcl/protocol/Instruction.h>
#include <jcl/protocol/Load.h>
#include <jcl/protocol/Properties.h>
#include <jcl/protocol/Status.h>

#include <algorithm>
#include <array>
#include <string>
#include <variant>
#include <vector>

namespace jcl::protocol {

/// Raise this with any change to the messages. A client and a worker must have the same version.
inline constexpr std::uint32_t version = 14;

inline constexpr std::uint16_t defaultPort = 7420;

/// The answer to any request that will not be served.
struct Refusal {
    std::string reason;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & reason; }
};

/// Client to daemon. The answer is `DeviceList`.
struct ListDevices {
    template <class Archive> void serialize(Archive& /*archive*/, unsigned /*version*/) {}
};

struct DeviceList {
    std::vector<DeviceInfo> devices;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & devices; }
};

/// Client to daemon: asks for an executor on one device of the list. The answer is `Ticket`. `Leaving` and
/// `ExecutorEnded` may follow.
struct Admit {
    std::uint64_t device = 0;
    std::uint64_t computeUnits = 0; ///< Unless 0, the executor gets only this many.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & device & computeUnits; }
};

/// Asks a daemon for the properties of one device, or an executor for its image formats. The answer is `Properties`.
struct Describe {
    std::uint64_t device = 0;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & device; }
};

/// Where an executor listens, and the key that it made for its one client.
struct Ticket {
    std::uint16_t port = 0;
    std::array<std::uint8_t, 32> secret{};
    std::string localAddress = {}; ///< Where a client on its machine can share memory with it. May be empty.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & port & secret & localAddress;
    }
};

/// The name under which a client connects to a ticket's `localAddress`.
inline constexpr const char* clientName = "client";

/// Client to executor, as the first message. The answer is `Stripes`.
struct Hello {
    std::uint64_t maxStripes = 1;
    bool encryptAll = false;
    std::uint64_t peerStripes = 0; ///< The number of ports on which to listen for other executors.
    std::string client = {};       ///< The client's name, for the worker's status.
    bool usesRings = false; ///< The client has connected to the ticket's `localAddress`, for batches and bulk data.
    std::uint64_t allowedMemory = 0; ///< The client's limit, if it has handed over its shared memory there.
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & maxStripes & encryptAll & peerStripes & client & usesRings & allowedMemory;
    }
};

/// The executor's ports for bulk data. With rings there are none for the client.
struct Stripes {
    std::vector<std::uint16_t> ports;
    bool encrypted = true;
    std::vector<std::uint16_t> peerPorts = {};
    std::array<std::uint8_t, 32> peerSecret{};
    bool mapsBuffers = false; ///< Instructions may have a `SharedAddress`.
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & ports & encrypted & peerPorts & peerSecret & mapsBuffers;
    }
};

/// Client to executor: instructions, each of which waits for those in its `after` that are on the same device. After
/// the first batch, the executor sends a `Load` whenever the load changes.
struct Batch {
    std::vector<Instruction> instructions;
    std::vector<InstructionId> abandoned;  ///< Launches that need not run, if they have not started.
    std::vector<std::uint64_t> freed = {}; ///< The offsets of shared blocks that no pending or later instruction names.

    /// Whether the answer should come at once. Only then is polling worthwhile: on busy cores it causes delays.
    [[nodiscard]] bool isBrief() const {
        return std::ranges::all_of(instructions, [](const Instruction& instruction) {
            const auto* launch = std::get_if<Launch>(&instruction.operation);
            const auto* upload = std::get_if<Upload>(&instruction.operation);
            const auto* download = std::get_if<Download>(&instruction.operation);
            return (launch != nullptr && launch->isBrief()) ||
                   (upload != nullptr && upload->bytes.size() <= maxInlineBytes) ||
                   (download != nullptr && download->bytes.size() <= maxInlineBytes);
        });
    }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & instructions & abandoned & freed;
    }
};

/// Executor to client: completions, in the order in which they happened.
struct Completions {
    std::vector<Completion> completions;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & completions; }
};

/// Executor to client: the connection to another executor has broken.
struct PeerDisconnected {
    DeviceId peer;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & peer; }
};

/// Daemon to client: the worker is about to stop.
struct Leaving {
    template <class Archive> void serialize(Archive& /*archive*/, unsigned /*version*/) {}
};

/// Daemon to client: the executor's process has ended.
struct ExecutorEnded {
    std::string signal;   ///< The signal that ended it, if any.
    bool crashed = false; ///< The signal is one that a kernel can cause.
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & signal & crashed; }
};

using Message =
    std::variant<Refusal, ListDevices, DeviceList, Admit, Ticket, Hello, Stripes, Batch, Completions, PeerDisconnected,
                 Describe, Properties, Leaving, ExecutorEnded, Load, AskStatus, WorkerStatus>;

} // namespace jcl::protocol
