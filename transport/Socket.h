#pragma once

#include <transport/Address.h>
#include <transport/Key.h>
#include <transport/Stripe.h>

#include <chrono>
#include <stop_token>
#include <string>

namespace jcl::transport {

class Context;

/// How a connection is protected. Both ways admit only a holder of the key.
enum class Protection : std::uint8_t {
    Encrypted, ///< CURVE.
    Password   ///< In the clear, behind a password that is derived from the key and works once for each name.
};

/// A ZeroMQ socket on which any thread may send, and whose handlers run on a reactor, one at a time.
///
/// It has no high-water mark, so sending never blocks or drops: its users bound what is in flight. After `Lost`, the
/// last messages may be missing, even some that had reached this machine, so the user must close the socket.
class Socket final : public Stripe {
public:
    enum class Kind : std::uint8_t { Dealer, Router, Reply };

    /// A message part that exceeds its lane's limit breaks the connection.
    static constexpr std::size_t maxControlBytes = std::size_t{64} << 20;
    static constexpr std::size_t maxBulkBytes = std::size_t{1} << 20;

    Socket(Context& context, Kind kind, std::size_t lane = 0);
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket() override;

    /// Reports `Lost` if the peer is silent for `patience`. A DEALER socket does not count time in which this process
    /// is suspended. Call it before `listen` or `connect`.
    void heartbeat(std::chrono::milliseconds patience);

    /// Lowers the size limit for a message part. Call it before `listen` or `connect`.
    void limit(std::size_t bytes);

    /// Listens on a numeric host, and returns the port. Throws transport::Error if none of the range is free.
    std::uint16_t listen(const std::string& host, PortRange ports, const Key& key, Protection protection);

    /// Tries once, in the background, to connect to a numeric host. A non-empty `name` is the ZeroMQ routing id.
    void connect(const Address& address, const Key& key, Protection protection, const std::string& name = {});

    [[nodiscard]] bool listens() const override;

    /// Messages and events that arrive before this call are queued.
    void start(MessageHandler onMessage, EventHandler onEvent) override;
    void start(MessageHandler onMessage) { start(std::move(onMessage), {}); }

    /// Stops when the connection of the message that is being handled ends. Only in the handler of a ROUTER socket.
    [[nodiscard]] std::stop_token senderGone();

    void send(std::span<const Bytes> parts) override;
    void send(Bytes message) { send(std::span(&message, 1)); }
    void send(std::span<const Bytes> parts, Frame frame) override;

    void beginPolling() override;
    bool poll() override;
    void endPolling() override;

    /// Drops what is unsent.
    void close() override;

private:
    friend Context;
    struct State;
    void bindInProcess(const std::string& name);

    std::shared_ptr<State> _state;
};

} // namespace jcl::transport
