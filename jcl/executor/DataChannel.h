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
    /// Bytes, with an owner that keeps them valid.
    struct Piece {
        std::span<const std::byte> bytes;
        std::shared_ptr<const void> owner;
    };

    /// Identifies a transfer: the other end, and an instruction id that both ends use.
    struct Route {
        protocol::Location other;
        protocol::InstructionId id;
    };

    /// A source or sink is called for pieces of at most 1 MiB, from several threads at once, and may throw.
    using Source = std::function<Piece(std::uint64_t offset, std::size_t size)>;
    using Sink = std::function<void(std::uint64_t offset, std::span<const std::byte> bytes)>;
    /// Called once, and never from inside the call that starts the operation. An empty `error` means success.
    using Done = std::function<void(const std::string& error)>;

    virtual ~DataChannel() = default;

    /// Both throw if `route.other` is a peer that is not connected.
    virtual void send(Route route, std::uint64_t size, Source source, Done done) = 0;
    virtual void receive(Route route, std::uint64_t size, Sink sink, Done done) = 0;

    /// Sends a peer an eager message: a few bytes, or the `error` that replaces them. See `Executor::deliver`.
    virtual void sendEager(Route route, std::span<const std::byte> bytes, std::string_view error) = 0;

    /// Whether any eager message is still unsent.
    [[nodiscard]] virtual bool sendingEager() const = 0;

    /// Connect to a peer, which may throw, and disconnect from it. Both may wait for a running `Executor::deliver`.
    virtual void connectPeer(const protocol::ConnectPeer& connectPeer, Done done) = 0;
    virtual void disconnectPeer(const protocol::DisconnectPeer& disconnectPeer) = 0;
};

} // namespace jcl::executor
