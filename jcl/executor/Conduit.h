#pragma once

#include <jcl/protocol/Ids.h>

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace jcl::executor {

/// The way that bulk data takes between an executor and a client in another process.
class Conduit {
public:
    /// Bytes, and what keeps them valid.
    struct Piece {
        std::span<const std::byte> bytes;
        std::shared_ptr<const void> owner;
    };

    /// These two are called for pieces of at most 1 MiB, from several threads at once, and may throw.
    using Source = std::function<Piece(std::uint64_t offset, std::size_t size)>;
    using Sink = std::function<void(std::uint64_t offset, std::span<const std::byte> bytes)>;
    /// Called once, and not from within `send` or `receive`. Empty is success.
    using Done = std::function<void(const std::string& error)>;

    virtual ~Conduit() = default;
    virtual void send(protocol::InstructionId id, std::uint64_t size, Source source, Done done) = 0;
    virtual void receive(protocol::InstructionId id, std::uint64_t size, Sink sink, Done done) = 0;
};

} // namespace jcl::executor
