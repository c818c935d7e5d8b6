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

/// Raised by any change to what travels. A client and a worker must have the same.
inline constexpr std::uint32_t version = 8;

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
    std::uint64_t computeUnits = 0; ///< Unless 0, it gets only so many.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & device & computeUnits; }
};

/// The answer is `Properties`: from a daemon those of one device of the list, from an executor its image formats.
struct Describe {
    std::uint64_t device = 0;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & device; }
};

/// Where an executor listens, and the key that it made for its one client.
struct Ticket {
    std::uint16_t port = 0;
    std::array<std::uint8_t, 32> secret{};
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & port & secret; }
};

/// Client to executor, first of all. The answer is `Stripes`.
struct Hello {
    std::uint64_t maxStripes = 1;
    bool encryptAll = false;
    DeviceId device = {};          ///< By which its peers know it.
    std::uint64_t peerStripes = 0; ///< The ports on which to listen for them.
    std::string client = {};       ///< Its name, for the worker's status.
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & maxStripes & encryptAll & device & peerStripes & client;
    }
};

/// The executor's ports for bulk data.
struct Stripes {
    std::vector<std::uint16_t> ports;
    bool encrypted = true;
    std::vector<std::uint16_t> peerPorts = {};
    std::array<std::uint8_t, 32> peerSecret{};
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & ports & encrypted & peerPorts & peerSecret;
    }
};

/// Client to executor. An instruction follows those on the same device that it is `after`. From the first on, the
/// executor sends a `Load` whenever that has changed.
struct Batch {
    Epoch epoch;
    std::vector<Instruction> instructions;
    std::vector<InstructionId> abandoned; ///< Launches that need not run, if they have not started.

    /// Whether the answer should come at once. Polling for it pays only then: beside busy cores, it delays.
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
        archive & epoch & instructions & abandoned;
    }
};

/// Executor to client, in the order in which the instructions ended. With none, it says that some are about to.
struct Completions {
    Epoch epoch; ///< The latest that the executor has seen.
    std::vector<Completion> completions;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & epoch & completions; }
};

/// Executor to client: its connection to another has broken.
struct PeerDisconnected {
    DeviceId peer;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & peer; }
};

/// Daemon to client: it is about to stop.
struct Leaving {
    template <class Archive> void serialize(Archive& /*archive*/, unsigned /*version*/) {}
};

/// Daemon to client.
struct ExecutorEnded {
    std::string signal;   ///< That ended it, if one did.
    bool crashed = false; ///< It was one that a kernel can cause.
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & signal & crashed; }
};

using Message =
    std::variant<Refusal, ListDevices, DeviceList, Admit, Ticket, Hello, Stripes, Batch, Completions, PeerDisconnected,
                 Describe, Properties, Leaving, ExecutorEnded, Load, AskStatus, WorkerStatus>;

} // namespace jcl::protocol
