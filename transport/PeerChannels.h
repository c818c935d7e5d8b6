#pragma once

#include <transport/BulkChannel.h>
#include <transport/LocalConnection.h>

#include <chrono>

namespace jcl::transport {

/// A process's bulk channels to its peers, by peer id. Incoming connections share one port for each stripe. A channel
/// carries data both ways, so it is enough that one of two peers can reach the other. Thread-safe.
class PeerChannels {
public:
    using Peer = std::uint64_t;

    /// Where a peer listens, and the credentials for connecting to it.
    struct Endpoint {
        std::string host; ///< Numeric.
        std::vector<std::uint16_t> ports;
        Key key;
        Protection protection;
        std::string localAddress = {}; ///< Of its `LocalListener`, which is tried first.
    };

    /// These run on the stripes' threads.
    struct Handlers {
        std::function<void(Peer, const BulkChannel::EagerMessage&)> eager;
        /// Called on at least one end of a broken channel. The channel's transfers wait until `disconnect`.
        std::function<void(Peer)> lost;
    };

    /// Listens on `stripes` ports of the range. Throws transport::Error.
    PeerChannels(Context& context, const std::string& host, PortRange range, std::size_t stripes, const Key& key,
                 Protection protection, Handlers handlers);
    PeerChannels(const PeerChannels&) = delete;
    PeerChannels& operator=(const PeerChannels&) = delete;
    ~PeerChannels();

    [[nodiscard]] const std::vector<std::uint16_t>& ports() const { return _ports; }

    /// Opens a channel to `peer` under the id `self`, replacing any earlier channel. `done` is called once, on the
    /// control reactor; after a success both ends have the channel. Throws transport::Error. Not to be called from a
    /// handler.
    void connect(Peer self, Peer peer, const Endpoint& to, std::chrono::duration<double> limit, BulkChannel::Done done);

    /// Takes a connection that a peer has made through this process's `LocalListener`, with this object's key. On the
    /// control reactor. Throws transport::Error.
    void accept(const std::string& name, LocalConnection connection);

    /// Fails the channel's transfers, present and future. Not to be called from a handler.
    void disconnect(Peer peer, const std::string& reason);

    /// Null if there has never been a channel to that peer.
    [[nodiscard]] std::shared_ptr<BulkChannel> channel(Peer peer);

private:
    class RouterStripe;
    struct Attempt;
    struct Entry {
        std::shared_ptr<BulkChannel> channel;
        std::vector<RouterStripe*> accepted; // the channel's stripes, if the peer opened it
        std::uint64_t attempt = 0; // the sequence number of the peer's last attempt to connect; 0 if this end connected

        /// An earlier attempt of the peer's may have failed half way.
        [[nodiscard]] bool yieldsTo(std::uint64_t later) const {
            return later > attempt && (!channel || attempt != 0 || channel->closed());
        }
    };

    void route(std::size_t stripe, const Message& message);
    Entry acceptOnRouters(Peer peer, const std::string& name);
    [[nodiscard]] BulkChannel::Stripes stripesTo(Peer self, const Endpoint& to, std::chrono::duration<double> limit);
    std::shared_ptr<BulkChannel> channelOn(BulkChannel::Stripes stripes, Peer peer, std::function<void()> established);

    Context& _context;
    const Handlers _handlers;
    std::vector<std::unique_ptr<Socket>> _routers;
    std::vector<std::uint16_t> _ports;
    std::atomic<std::uint64_t> _attempts = 0;
    std::mutex _mutex;
    std::map<Peer, Entry> _entries;
};

} // namespace jcl::transport
