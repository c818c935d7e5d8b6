#pragma once

#include <transport/BulkChannel.h>

#include <chrono>
#include <optional>

namespace jcl::transport {

/// A process's bulk channels to its peers, which have numbers. All that call it share one port for each stripe, and a
/// channel carries both ways, so it is enough that one of two peers can reach the other. Thread-safe.
class PeerChannels {
public:
    using Peer = std::uint64_t;

    /// Where a switchboard listens, and what admits a caller.
    struct Number {
        std::string host; ///< Numeric.
        std::vector<std::uint16_t> ports;
        Key key;
        Protection protection;
    };

    /// These run on the stripes' threads.
    struct Handlers {
        std::function<void(Peer, const BulkChannel::EagerMessage&)> letter;
        /// At least one end is told. The channel's transfers wait until `hangUp`.
        std::function<void(Peer)> lost;
    };

    /// Listens on so many of the ports. Throws transport::Error.
    PeerChannels(Context& context, Peer self, const std::string& host, PortRange range, std::size_t stripes,
                 const Key& key, Protection protection, Handlers handlers);
    PeerChannels(const PeerChannels&) = delete;
    PeerChannels& operator=(const PeerChannels&) = delete;
    ~PeerChannels();

    [[nodiscard]] const std::vector<std::uint16_t>& ports() const { return _ports; }

    /// Opens a channel in place of any other to that peer. `done` is called once, on the control reactor; after a
    /// success both ends have the channel. Throws transport::Error. Not to be called from a handler.
    void call(Peer peer, const Number& number, std::chrono::duration<double> limit, BulkChannel::Done done);

    /// Fails the channel's transfers, present and future. Not to be called from a handler.
    void hangUp(Peer peer, const std::string& reason);

    /// Null if there has been none.
    [[nodiscard]] std::shared_ptr<BulkChannel> channel(Peer peer);

private:
    class Line;
    struct Call;
    struct Entry {
        std::shared_ptr<BulkChannel> channel;
        std::vector<Line*> lines; // the channel's, if the peer called
        std::uint64_t call = 0;   // the number of the peer's last call
    };

    void route(std::size_t stripe, const Message& message);
    Entry answer(Peer peer, const std::string& name);
    BulkChannel::EagerHandler eagerHandlerFor(Peer peer);

    Context& _context;
    const Peer _self;
    const Handlers _handlers;
    std::vector<std::unique_ptr<Socket>> _routers;
    std::vector<std::uint16_t> _ports;
    std::atomic<std::uint64_t> _calls = 0;
    std::mutex _mutex;
    std::map<Peer, Entry> _entries;
};

} // namespace jcl::transport
