#pragma once

#include <jcl/executor/DataChannel.h>
#include <jcl/protocol/Message.h>
#include <jcl/worker/WorkerSettings.h>
#include <transport/PeerChannels.h>

#include <optional>

namespace jcl::worker {

/// An executor's connections for data: to its client, and to its peers.
class DataConnections final : public executor::DataChannel {
public:
    /// `key` is the client's.
    DataConnections(transport::Context& context, const WorkerSettings& settings, const transport::Key& key);

    /// Where the client and the peers on this machine can connect through shared memory. Empty if they cannot.
    [[nodiscard]] std::string localAddress() const { return _listener ? _listener->address() : ""; }

    /// What the client has connected there, without its stripes once `open` has taken them.
    [[nodiscard]] transport::LocalConnection& localClient() { return _localClient; }

    /// Connects for bulk data as `hello` asks; `client` is the client's host. Call it first, on the control reactor.
    /// Throws transport::Error.
    protocol::Stripes open(const protocol::Hello& hello, const std::string& client,
                           transport::PeerChannels::Handlers handlers);

    void send(Route route, std::uint64_t size, Source source, Done done) override;
    void receive(Route route, std::uint64_t size, Sink sink, Done done) override;
    void sendEager(Route route, std::span<const std::byte> bytes, std::string_view error) override;
    [[nodiscard]] bool sendingEager() const override { return _posted.use_count() > 1; }
    void connectPeer(const protocol::ConnectPeer& connectPeer, Done done) override;
    void disconnectPeer(const protocol::DisconnectPeer& disconnectPeer) override;

private:
    void accept(const std::string& name, transport::LocalConnection connection);
    [[nodiscard]] bool mustEncrypt(const std::string& host) const;
    std::shared_ptr<transport::BulkChannel> channelTo(protocol::Location other);

    transport::Context& _context;
    const WorkerSettings& _settings;
    const transport::Key _key;
    const transport::Key _peerKey = _key.derive("peers");
    const std::shared_ptr<const int> _posted = std::make_shared<int>(); // each unsent eager message holds it
    std::shared_ptr<transport::BulkChannel> _client;
    std::optional<transport::PeerChannels> _peers;
    transport::LocalConnection _localClient;
    std::optional<transport::LocalListener> _listener;
};

} // namespace jcl::worker
