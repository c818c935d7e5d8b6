#pragma once

#include <jcl/protocol/Instruction.h>

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace jcl::executor {

/// Carries bulk data between an executor and other processes: its client and its peers.
class DataChannel {
public:
    /// Bytes, and what keeps them valid.
    struct Piece {
        std::span<const std::byte> bytes;
        std::shared_ptr<const void> owner;
    };

    /// One transfer. Both ends know it by the same instruction.
    struct Route {
        protocol::Location other;
        protocol::InstructionId id;
    };

    /// These two are called for pieces of at most 1 MiB, from several threads at once, and may throw.
    using Source = std::function<Piece(std::uint64_t offset, std::size_t size)>;
    using Sink = std::function<void(std::uint64_t offset, std::span<const std::byte> bytes)>;
    /// Called once, and not from within the request. Empty is success.
    using Done = std::function<void(const std::string& error)>;

    virtual ~DataChannel() = default;

    /// These throw if the other is a peer that it has not met.
    virtual void send(Route route, std::uint64_t size, Source source, Done done) = 0;
    virtual void receive(Route route, std::uint64_t size, Sink sink, Done done) = 0;

    /// Sends a peer a few bytes unasked, or else why not. They reach its `Executor::deliver`.
    virtual void post(Route route, std::span<const std::byte> bytes, std::string_view error) = 0;

    /// Whether some of those have yet to leave.
    [[nodiscard]] virtual bool posting() const = 0;

    /// These may wait for a delivery that is running. `meet` may throw.
    virtual void meet(const protocol::ConnectPeer& meet, Done done) = 0;
    virtual void leave(const protocol::DisconnectPeer& leave) = 0;
};

} // namespace jcl::executor
