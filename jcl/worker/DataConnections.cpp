#include <jcl/worker/DataConnections.h>

#include <jcl/Error.h>
#include <transport/Context.h>
#include <transport/Error.h>

namespace jcl::worker {
namespace {

transport::Protection protectionOf(bool encrypted) {
    return encrypted ? transport::Protection::Encrypted : transport::Protection::Password;
}

} // namespace

using transport::BulkChannel;

DataConnections::DataConnections(transport::Context& context, const WorkerSettings& settings, const transport::Key& key)
    : _context(context), _settings(settings), _key(key) {
    if (settings.sharesMemory)
        _listener.emplace(
            context, [this](const std::string& name) { return name == protocol::clientName ? _key : _peerKey; },
            std::bind_front(&DataConnections::accept, this));
}

void DataConnections::accept(const std::string& name, transport::LocalConnection connection) {
    if (name != protocol::clientName && _peers)
        _peers->accept(name, std::move(connection));
    else if (name == protocol::clientName && !_client && connection.control)
        _localClient = std::move(connection);
    else
        throw transport::Error("a connection came out of turn");
}

bool DataConnections::mustEncrypt(const std::string& host) const {
    return _settings.encryption == settings::Encryption::All ||
           (_settings.encryption == settings::Encryption::Network && !transport::Address{host}.isLoopback());
}

protocol::Stripes DataConnections::open(const protocol::Hello& hello, const std::string& client,
                                        transport::PeerChannels::Handlers handlers) {
    constexpr std::uint64_t mostPeerStripes = 8;
    const std::string& host = _settings.address.host;
    protocol::Stripes stripes;
    stripes.encrypted = hello.encryptAll || mustEncrypt(client);
    if (hello.usesRings && !_localClient.control)
        throw transport::Error("the client has not connected through shared memory");
    if (!hello.usesRings) {
        _localClient = {}; // it may have given up just before this end accepted
        stripes.ports.resize(std::clamp<std::uint64_t>(hello.maxStripes, 1, _context.stripes()));
    }
    const transport::Protection protection = protectionOf(stripes.encrypted);
    _client = std::make_shared<BulkChannel>(
        _context,
        hello.usesRings ? std::move(_localClient.stripes)
                        : BulkChannel::listen(_context, host, _settings.ports, stripes.ports, _key, protection),
        BulkChannel::mostCredit, [](transport::Event) {}); // on a failure, the client disconnects

    _peers.emplace(_context, host, _settings.ports, std::min({hello.peerStripes, _context.stripes(), mostPeerStripes}),
                   _peerKey, protection, std::move(handlers));
    stripes.peerPorts = _peers->ports();
    stripes.peerSecret = _peerKey.secret();
    return stripes;
}

std::shared_ptr<BulkChannel> DataConnections::channelTo(protocol::Location other) {
    auto channel = other.isClient() ? _client : _peers->channel(other.device().value);
    if (!channel)
        throw DeviceError("it has no connection to the other device");
    return channel;
}

void DataConnections::send(Route route, std::uint64_t size, Source source, Done done) {
    const auto frames = [source = std::move(source)](std::uint64_t offset, std::size_t length) {
        Piece piece = source(offset, length);
        return transport::Frame{piece.bytes, std::move(piece.owner)};
    };
    channelTo(route.other)->send(route.id.value, size, frames, std::move(done));
}

void DataConnections::receive(Route route, std::uint64_t size, Sink sink, Done done) {
    channelTo(route.other)->receive(route.id.value, size, std::move(sink), std::move(done));
}

void DataConnections::sendEager(Route route, std::span<const std::byte> bytes, std::string_view error) {
    if (const auto channel = _peers->channel(route.other.device().value))
        channel->post({route.id.value, bytes, error}, _posted);
}

void DataConnections::connectPeer(const protocol::ConnectPeer& connectPeer, Done done) {
    const protocol::Contact& contact = connectPeer.contact;
    if (contact.ports.empty() || !(connectPeer.limitSeconds > 0 && connectPeer.limitSeconds < 3600))
        throw DeviceError("it cannot meet that device");
    if (!contact.encrypted && mustEncrypt(contact.host))
        throw DeviceError("the other device does not encrypt its data");
    _peers->connect(connectPeer.self.value, connectPeer.peer.value,
                    {contact.host, contact.ports, transport::Key(contact.secret), protectionOf(contact.encrypted),
                     _listener ? contact.localAddress : ""},
                    std::chrono::duration<double>(connectPeer.limitSeconds), std::move(done));
}

void DataConnections::disconnectPeer(const protocol::DisconnectPeer& disconnectPeer) {
    _peers->disconnect(disconnectPeer.peer.value,
                       disconnectPeer.reason.empty() ? "the other device is gone" : disconnectPeer.reason);
}

} // namespace jcl::worker
