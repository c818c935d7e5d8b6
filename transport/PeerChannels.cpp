#include <transport/PeerChannels.h>

#include <transport/Context.h>

#include <fmt/core.h>

#include <charconv>
#include <utility>

namespace jcl::transport {
namespace {

/// Long enough for a frame to cross a slow link that many share.
constexpr std::chrono::seconds peerPatience{8};

} // namespace

/// One caller's part of a router.
class PeerChannels::Line final : public Stripe {
public:
    Line(Socket& router, std::string name) : _router(router), _name(std::move(name)) {}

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
struct PeerChannels::Call {
    BulkChannel::Done done;

    void end(const std::string& error) {
        if (const BulkChannel::Done once = std::exchange(done, nullptr))
            once(error);
    }
};

PeerChannels::PeerChannels(Context& context, Peer self, const std::string& host, PortRange range, std::size_t stripes,
                           const Key& key, Protection protection, Handlers handlers)
    : _context(context), _self(self), _handlers(std::move(handlers)) {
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

BulkChannel::EagerHandler PeerChannels::eagerHandlerFor(Peer peer) {
    return [this, peer](const BulkChannel::EagerMessage& letter) { _handlers.letter(peer, letter); };
}

void PeerChannels::call(Peer peer, const Number& number, std::chrono::duration<double> limit, BulkChannel::Done done) {
    const std::string name = fmt::format("{} {}", _self, ++_calls); // a password works once for each
    BulkChannel::Stripes stripes;
    for (std::size_t i = 0; i < number.ports.size(); ++i) {
        auto socket = BulkChannel::socketFor(_context, Socket::Kind::ChunkScheduler, i);
        socket->heartbeat(peerPatience);
        socket->connect({number.host, number.ports[i]}, BulkChannel::keyFor(number.key, i), number.protection, name);
        stripes.push_back(std::move(socket));
    }
    const auto call = std::make_shared<Call>(Call{std::move(done)});
    const auto onEvent = [this, peer, call, established = std::make_shared<std::atomic<bool>>()](Event event) {
        if (event == Event::Established) {
            *established = true;
            _context.reactor().post([call] { call->end({}); });
        } else if (*established) {
            _handlers.lost(peer);
        }
    };
    std::unique_lock lock(_mutex); // so that the channel is known before it is established
    Entry entry{std::make_shared<BulkChannel>(_context, std::move(stripes), BulkChannel::mostCredit, onEvent,
                                              eagerHandlerFor(peer)),
                {}};
    _context.reactor().postAfter(limit, [call, weak = std::weak_ptr(entry.channel)] {
        const std::string reason = "the other device cannot be reached";
        if (const auto channel = weak.lock(); call->done && channel)
            channel->close(reason); // first, since the peer may now call back
        call->end(reason);
    });
    std::swap(_entries[peer], entry);
    lock.unlock();
    if (entry.channel)
        entry.channel->close("the connection was replaced");
}

void PeerChannels::hangUp(Peer peer, const std::string& reason) {
    if (const auto open = channel(peer))
        open->close(reason);
}

std::shared_ptr<BulkChannel> PeerChannels::channel(Peer peer) {
    const std::lock_guard lock(_mutex);
    const auto found = _entries.find(peer);
    return found == _entries.end() ? nullptr : found->second.channel;
}

void PeerChannels::route(std::size_t stripe, const Message& message) {
    const auto* name = reinterpret_cast<const char*>(message.parts.front().data());
    const char* end = name + message.parts.front().size();
    Peer peer = 0;
    std::uint64_t call = 0;
    const char* space = std::from_chars(name, end, peer).ptr;
    if (message.parts.size() < 2 || space == end || std::from_chars(space + 1, end, call).ec != std::errc())
        return;
    Entry replaced;
    std::unique_lock lock(_mutex);
    Entry& entry = _entries[peer];
    const bool calledOut = entry.channel && entry.lines.empty() && !entry.channel->closed();
    if (call > entry.call && !calledOut) { // an earlier call may have failed half way
        replaced = std::exchange(entry, answer(peer, {name, end}));
        entry.call = call;
    }
    const auto channel = entry.channel; // which owns the line
    Line* line = entry.lines.empty() || call != entry.call ? nullptr : entry.lines[stripe];
    lock.unlock();
    if (line != nullptr)
        line->deliver(message);
}

PeerChannels::Entry PeerChannels::answer(Peer peer, const std::string& name) {
    Entry entry;
    BulkChannel::Stripes stripes;
    for (const auto& router : _routers) {
        auto line = std::make_unique<Line>(*router, name);
        entry.lines.push_back(line.get());
        stripes.push_back(std::move(line));
    }
    const auto onEvent = [this, peer](Event event) {
        if (event != Event::Established)
            _handlers.lost(peer);
    };
    entry.channel = std::make_shared<BulkChannel>(_context, std::move(stripes), BulkChannel::mostCredit, onEvent,
                                                  eagerHandlerFor(peer));
    return entry;
}

} // namespace jcl::transport
