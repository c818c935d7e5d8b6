#include <transport/PeerChannels.h>

#include <transport/Context.h>
#include <transport/Error.h>

#include <fmt/core.h>

#include <charconv>
#include <utility>

namespace jcl::transport {
namespace {

/// Long enough for a frame to cross a slow link that many share.
constexpr std::chrono::seconds peerPatience{8};

/// The peer and the number of its attempt, from the name under which it connects. The number is 0 if that is not valid.
std::pair<PeerChannels::Peer, std::uint64_t> attemptIn(const std::string& name) {
    std::pair<PeerChannels::Peer, std::uint64_t> numbers;
    const char* end = name.data() + name.size();
    if (const char* space = std::from_chars(name.data(), end, numbers.first).ptr; space != end)
        std::from_chars(space + 1, end, numbers.second);
    return numbers;
}

} // namespace

/// The stripe of one incoming connection, on a ROUTER socket that all peers share.
class PeerChannels::RouterStripe final : public Stripe {
public:
    RouterStripe(Socket& router, std::string name) : _router(router), _name(std::move(name)) {}

    [[nodiscard]] bool listens() const override { return true; }
    void start(MessageHandler onMessage, EventHandler /*onEvent*/) override { _onMessage = std::move(onMessage); }
    void send(std::span<const Bytes> parts) override { _router.send(addressed(parts)); }
    void send(std::span<const Bytes> parts, Frame frame) override { _router.send(addressed(parts), std::move(frame)); }

    void close() override {
        const std::lock_guard handling(_mutex);
        _closed = true;
    }

    void deliver(const Message& message) {
        const std::lock_guard handling(_mutex);
        if (!_closed)
            _onMessage({message.parts.subspan(1), message.peerHost});
    }

private:
    [[nodiscard]] std::vector<Bytes> addressed(std::span<const Bytes> parts) const {
        std::vector<Bytes> all(1 + parts.size(), std::as_bytes(std::span(_name)));
        std::ranges::copy(parts, all.begin() + 1);
        return all;
    }

    Socket& _router;
    const std::string _name;
    std::recursive_mutex _mutex;
    MessageHandler _onMessage;
    bool _closed = false;
};

/// An attempt to open a channel. Only the control reactor touches it.
struct PeerChannels::Attempt {
    BulkChannel::Done done;

    void end(const std::string& error) {
        if (const BulkChannel::Done once = std::exchange(done, nullptr))
            once(error);
    }
};

PeerChannels::PeerChannels(Context& context, const std::string& host, PortRange range, std::size_t stripes,
                           const Key& key, Protection protection, Handlers handlers)
    : _context(context), _handlers(std::move(handlers)) {
    for (std::size_t i = 0; i < stripes; ++i) {
        Socket& router = *_routers.emplace_back(BulkChannel::socketFor(context, Socket::Kind::Router, i));
        router.heartbeat(peerPatience);
        _ports.push_back(router.listen(host, range, BulkChannel::keyFor(key, i), protection));
    }
    for (std::size_t i = 0; i < stripes; ++i)
        _routers[i]->start([this, i](const Message& message) { route(i, message); }, {});
}

PeerChannels::~PeerChannels() {
    for (const auto& router : _routers)
        router->close();
}

/// A loss counts only once the channel is established. Until then the connecting end's attempt just fails.
std::shared_ptr<BulkChannel> PeerChannels::channelOn(BulkChannel::Stripes stripes, Peer peer,
                                                     std::function<void()> established) {
    const auto onEvent = [this, peer, established = std::move(established),
                          works = std::make_shared<std::atomic<bool>>()](Event event) {
        if (event == Event::Established) {
            *works = true;
            established();
        } else if (*works) {
            _handlers.lost(peer);
        }
    };
    return std::make_shared<BulkChannel>(
        _context, std::move(stripes), BulkChannel::mostCredit, onEvent,
        [this, peer](const BulkChannel::EagerMessage& message) { _handlers.eager(peer, message); });
}

BulkChannel::Stripes PeerChannels::stripesTo(Peer self, const Endpoint& to, std::chrono::duration<double> limit) {
    const auto newName = [&] { return fmt::format("{} {}", self, ++_attempts); }; // each name logs in only once
    if (auto local =
            LocalConnection::open(_context, to.localAddress, to.key, {newName(), false, to.ports.size()}, limit))
        return std::move(local->stripes);
    const std::string name = newName();
    BulkChannel::Stripes stripes;
    for (std::size_t i = 0; i < to.ports.size(); ++i) {
        auto socket = BulkChannel::socketFor(_context, Socket::Kind::Dealer, i);
        socket->heartbeat(peerPatience);
        socket->connect({to.host, to.ports[i]}, BulkChannel::keyFor(to.key, i), to.protection, name);
        stripes.push_back(std::move(socket));
    }
    return stripes;
}

void PeerChannels::connect(Peer self, Peer peer, const Endpoint& to, std::chrono::duration<double> limit,
                           BulkChannel::Done done) {
    BulkChannel::Stripes stripes = stripesTo(self, to, limit);
    const auto attempt = std::make_shared<Attempt>(Attempt{std::move(done)});
    const auto established = [this, attempt] { _context.reactor().post([attempt] { attempt->end({}); }); };
    std::unique_lock lock(_mutex); // so that the channel is known before it is established
    Entry entry{channelOn(std::move(stripes), peer, established), {}};
    _context.reactor().postAfter(limit, [attempt, weak = std::weak_ptr(entry.channel)] {
        const std::string reason = "the other device cannot be reached";
        if (const auto channel = weak.lock(); attempt->done && channel)
            channel->close(reason); // before `end`, since the peer may then connect from its side
        attempt->end(reason);
    });
    std::swap(_entries[peer], entry);
    lock.unlock();
    if (entry.channel)
        entry.channel->close("the connection was replaced");
}

void PeerChannels::disconnect(Peer peer, const std::string& reason) {
    if (const auto open = channel(peer))
        open->close(reason);
}

std::shared_ptr<BulkChannel> PeerChannels::channel(Peer peer) {
    const std::lock_guard lock(_mutex);
    const auto found = _entries.find(peer);
    return found == _entries.end() ? nullptr : found->second.channel;
}

void PeerChannels::route(std::size_t stripe, const Message& message) {
    const std::string_view name(reinterpret_cast<const char*>(message.parts.front().data()),
                                message.parts.front().size());
    const auto [peer, attempt] = attemptIn(std::string(name));
    if (message.parts.size() < 2 || attempt == 0)
        return;
    Entry replaced;
    std::unique_lock lock(_mutex);
    Entry& entry = _entries[peer];
    if (entry.yieldsTo(attempt)) {
        replaced = std::exchange(entry, acceptOnRouters(peer, std::string(name)));
        entry.attempt = attempt;
    }
    const auto channel = entry.channel; // keeps the stripe alive
    RouterStripe* routerStripe = entry.accepted.empty() || attempt != entry.attempt ? nullptr : entry.accepted[stripe];
    lock.unlock();
    if (routerStripe != nullptr)
        routerStripe->deliver(message);
}

void PeerChannels::accept(const std::string& name, LocalConnection connection) {
    const auto [peer, attempt] = attemptIn(name);
    Entry replaced;
    const std::lock_guard lock(_mutex);
    if (!_entries[peer].yieldsTo(attempt))
        throw Error("there is a connection already");
    replaced = std::exchange(_entries[peer], {channelOn(std::move(connection.stripes), peer, [] {}), {}, attempt});
}

PeerChannels::Entry PeerChannels::acceptOnRouters(Peer peer, const std::string& name) {
    Entry entry;
    BulkChannel::Stripes stripes;
    for (const auto& router : _routers) {
        auto routerStripe = std::make_unique<RouterStripe>(*router, name);
        entry.accepted.push_back(routerStripe.get());
        stripes.push_back(std::move(routerStripe));
    }
    entry.channel = channelOn(std::move(stripes), peer, [] {});
    return entry;
}

} // namespace jcl::transport
