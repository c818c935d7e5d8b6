#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace jcl::transport {

using Bytes = std::span<const std::byte>;

/// Bytes that are sent with no copy. `owner` keeps them valid, and is released, on any thread, once they are sent.
struct Frame {
    Bytes bytes;
    std::shared_ptr<const void> owner;
};

/// A received message, valid during its handler.
struct Message {
    std::span<const Bytes> parts; ///< On a ROUTER socket, the first part names the sender.
    std::string_view peerHost;    ///< Numeric.
};

/// What happened to a connection. A listener gets `Lost` only for the peer from which it last received a message.
enum class Event : std::uint8_t { Established, Unreachable, Refused, Lost };

/// One connection to another process, on which any thread may send. Its handlers run one at a time.
class Stripe {
public:
    using MessageHandler = std::function<void(const Message&)>;
    using EventHandler = std::function<void(Event)>;

    virtual ~Stripe() = default;

    /// Whether this is the listening end. What a listener sends before it has a peer is dropped.
    [[nodiscard]] virtual bool listens() const = 0;

    /// Starts calling the handlers, which must not throw. `onEvent` may be empty.
    virtual void start(MessageHandler onMessage, EventHandler onEvent) = 0;

    /// Sends a copy. Does nothing once closed.
    virtual void send(std::span<const Bytes> parts) = 0;

    /// Sends a copy of `parts`, then `frame` itself.
    virtual void send(std::span<const Bytes> parts, Frame frame) = 0;

    /// From `beginPolling` to `endPolling`, a thread takes the messages itself, and the reactor is not woken for them.
    /// Several threads may do so at once. These do nothing on a stripe that shares its connection.
    virtual void beginPolling() {}
    virtual void endPolling() {}

    /// Runs the handler on this thread, if a message waits and no handler is running. Returns whether it did.
    virtual bool poll() { return false; }

    /// Waits for a running handler, unless called from it; none runs afterwards.
    virtual void close() = 0;
};

} // namespace jcl::transport
