#pragma once

#include <transport/Reactor.h>
#include <transport/Socket.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace jcl::transport {

/// Moves large transfers both ways between two processes, as zero-copy frames striped over several connections.
///
/// Both sides register a transfer under the same id when they are ready. The receiver then requests each frame, with at
/// most `credit` requests open on a stripe. Sources and sinks run concurrently, on the stripes' threads.
class BulkChannel {
public:
    static constexpr std::size_t frameBytes = Socket::maxBulkBytes;
    static constexpr std::size_t mostCredit = 4; ///< More gains nothing.

    /// Produces one frame of a transfer. If it throws, the transfer fails on both sides.
    using Source = std::function<Frame(std::uint64_t offset, std::size_t size)>;
    /// Consumes one frame of a transfer. If it throws, the transfer fails on this side.
    using Sink = std::function<void(std::uint64_t offset, Bytes bytes)>;
    /// Called once, on the control reactor, when nothing touches the transfer's memory any more. Empty is success.
    using Done = std::function<void(const std::string& error)>;

    /// A few bytes sent without a request, or the error that replaces them. The sender must bound their number.
    struct EagerMessage {
        std::uint64_t id;
        Bytes bytes;
        std::string_view error = {};
    };
    using EagerHandler = std::function<void(const EagerMessage&)>;
    using Stripes = std::vector<std::unique_ptr<Stripe>>;

    /// The socket and the key for the stripe with that index.
    static std::unique_ptr<Socket> socketFor(Context& context, Socket::Kind kind, std::size_t index);
    static Key keyFor(const Key& key, std::size_t index);

    /// For each stripe, `connect` opens a connection, and `listen` opens a listener and stores its port in `ports`.
    static Stripes connect(Context& context, const std::string& host, const std::vector<std::uint16_t>& ports,
                           const Key& key, Protection protection);
    static Stripes listen(Context& context, const std::string& host, PortRange range, std::vector<std::uint16_t>& ports,
                          const Key& key, Protection protection);

    /// Takes over the stripes, on each of which `credit` incoming frames may be in flight. `onEvent` gets their
    /// failures, `Established` once the peer has greeted on all, and `Lost` if the peer breaks the protocol.
    BulkChannel(Context& context, Stripes stripes, std::size_t credit, Stripe::EventHandler onEvent,
                EagerHandler onEager = {});
    BulkChannel(const BulkChannel&) = delete;
    BulkChannel& operator=(const BulkChannel&) = delete;
    ~BulkChannel();

    /// `size` must be above 0.
    void send(std::uint64_t id, std::uint64_t size, Source source, Done done);
    void receive(std::uint64_t id, std::uint64_t size, Sink sink, Done done);

    /// Sends a copy of the message. The channel must be established. `token` is held until the copy has been sent.
    void post(const EagerMessage& message, std::shared_ptr<const void> token = {});

    [[nodiscard]] bool closed();

    /// Fails every transfer, present and future. Not to be called from a stripe's thread.
    void close(const std::string& reason);

private:
    struct Header;
    struct Transfer;
    using Transfers = std::map<std::uint64_t, std::shared_ptr<Transfer>>;

    std::shared_ptr<Transfer> enter(Transfers& transfers, std::uint64_t id, std::uint64_t size, Done done);
    std::shared_ptr<Transfer> account(Transfers& transfers, const Header& header);
    bool handle(std::size_t stripe, const Message& message);
    void sendHeader(std::size_t stripe, const Header& header);
    bool greeted(std::size_t stripe);
    bool serve(std::size_t stripe, const Header& request);
    bool take(std::size_t stripe, const Header& header, Bytes payload);
    void requestFrames();

    Reactor& _control;
    const Stripes _stripes;
    const std::size_t _credit;
    const Stripe::EventHandler _onEvent;
    const EagerHandler _onEager;

    std::mutex _mutex;
    Transfers _sending;
    Transfers _receiving;
    std::set<std::uint64_t> _offered;                  // ids that the peer offered before `receive` was called
    std::deque<std::shared_ptr<Transfer>> _requesting; // ready on both sides, with frames yet to ask for
    std::vector<std::size_t> _openRequests;            // for each stripe
    std::size_t _ungreeted; // stripes whose peer has yet to greet: a listener cannot send before that
    std::string _closed;
};

} // namespace jcl::transport
