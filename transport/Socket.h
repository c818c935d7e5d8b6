#pragma once

#include <transport/Address.h>
#include <transport/Key.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace jcl::transport {

class Context;

using Bytes = std::span<const std::byte>;

/// Bytes that are sent with no copy. `owner` keeps them valid, and is let go, on any thread, once they have left.
struct Frame {
    Bytes bytes;
    std::shared_ptr<const void> owner;
};

/// A received message, valid during its handler.
struct Message {
    std::span<const Bytes> parts; ///< On a router, the first names the sender.
    std::string_view peerHost;    ///< Numeric.
};

/// How a connection is protected. Both ways admit only a holder of the key.
enum class Protection : std::uint8_t {
    Encrypted, ///< CURVE.
    Password   ///< In the clear, behind a password that is derived from the key and works once.
};

/// What happened to a connection. A listener hears of a loss only from the peer that sent its last message.
enum class Event : std::uint8_t { Established, Refused, Lost };

/// A ZeroMQ socket on which any thread may send, and whose handlers run on a reactor, one at a time.
///
/// It has no high-water mark, so sending never blocks or drops: its users bound what is in flight. A connection that
/// was `Lost` may have lost messages, so its user must close it.
class Socket {
public:
    enum class Kind : std::uint8_t { Dealer, Router, Reply };
    using MessageHandler = std::function<void(const Message&)>;
    using EventHandler = std::function<void(Event)>;

    /// A longer part of a message breaks the connection.
    static constexpr std::size_t maxControlBytes = std::size_t{64} << 20;
    static constexpr std::size_t maxBulkBytes = std::size_t{1} << 20;

    Socket(Context& context, Kind kind, std::size_t lane = 0);
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket();

    /// Listens on a numeric host, and returns the port. Throws transport::Error if none of the range is free.
    std::uint16_t listen(const std::string& host, PortRange ports, const Key& key, Protection protection);

    /// Connects to a numeric host in the background, trying until closed. On the control lane it sends heartbeats, and
    /// a peer that is silent for four seconds is `Lost`.
    void connect(const Address& address, const Key& key, Protection protection);

    /// What a listener sends while it has no peer is dropped.
    [[nodiscard]] bool listens() const;

    /// Starts calling the handlers, which must not throw. Messages and events until then are kept.
    void start(MessageHandler onMessage, EventHandler onEvent = {});

    /// Sends a copy. Does nothing once closed.
    void send(std::span<const Bytes> parts);
    void send(Bytes message) { send(std::span(&message, 1)); }

    /// Sends a copy of `header`, then `frame` itself.
    void send(Bytes header, Frame frame);

    /// Drops what is unsent. Waits for a running handler, unless called from it; none runs afterwards.
    void close();

private:
    friend Context;
    struct State;
    void bindInProcess(const std::string& name);

    std::shared_ptr<State> _state;
};

} // namespace jcl::transport
