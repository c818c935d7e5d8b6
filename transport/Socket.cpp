#include <transport/Socket.h>

#include <transport/Context.h>
#include <transport/Error.h>
#include <transport/TcpConnection.h>

#include <fmt/format.h>
#include <zmq.hpp>

#include <atomic>
#include <cstring>
#include <map>
#include <optional>
#include <utility>

namespace jcl::transport {
namespace {

namespace option = zmq::sockopt;

constexpr int curveOverhead = 64;
constexpr int beatsOfPatience = 8;

/// Z85 text, which is how ZeroMQ takes keys and passwords.
std::string encoded(const Key& key) {
    std::string text(40, '\0');
    zmq_z85_encode(text.data(), key.secret().data(), key.secret().size());
    return text;
}

std::string publicKey(const Key& key) {
    std::string text(40, '\0');
    zmq_curve_public(text.data(), encoded(key).c_str());
    return text;
}

std::string decoded(const std::string& text) {
    std::string bytes(32, '\0');
    zmq_z85_decode(reinterpret_cast<std::uint8_t*>(bytes.data()), text.c_str());
    return bytes;
}

std::string passwordOf(const Key& key, std::string_view user) {
    return encoded(key.derive("password of " + std::string(user)));
}

zmq::socket_type typeOf(Socket::Kind kind) {
    switch (kind) {
    case Socket::Kind::Dealer:
        return zmq::socket_type::dealer;
    case Socket::Kind::Router:
        return zmq::socket_type::router;
    default:
        return zmq::socket_type::rep;
    }
}

/// Any call on a socket fails if one of the application's signals arrives during it.
template <class Call> auto uninterrupted(Call call) {
    for (;;) {
        try {
            return call();
        } catch (const zmq::error_t& error) {
            if (error.num() != EINTR)
                throw;
        }
    }
}

bool receiveAll(zmq::socket_t& socket, std::vector<zmq::message_t>& parts) {
    parts.clear();
    do {
        if (!uninterrupted([&] { return socket.recv(parts.emplace_back(), zmq::recv_flags::dontwait); }))
            return false;
    } while (parts.back().more());
    return true;
}

std::optional<Event> eventOf(std::uint16_t number, bool listening) {
    switch (number) {
    case ZMQ_EVENT_CLOSED: // of an attempt to connect
        return listening ? std::nullopt : std::optional(Event::Unreachable);
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
        return Event::Established;
    case ZMQ_EVENT_DISCONNECTED:
        return Event::Lost;
    case ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL: // all that a wrong server key gives
    case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
        return Event::Refused;
    default:
        return std::nullopt;
    }
}

} // namespace

struct Socket::State : std::enable_shared_from_this<State> {
    State(Context& owner, std::size_t laneIndex) : context(owner), reactor(owner.reactor(laneIndex)), lane(laneIndex) {}

    Context& context;
    Reactor& reactor;
    const std::size_t lane;

    std::recursive_mutex handlerMutex; // held while a handler runs; taken before `mutex`
    MessageHandler onMessage;
    EventHandler onEvent;
    std::vector<zmq::message_t> received;
    std::vector<Bytes> parts;
    bool listening = false;
    int peerDescriptor = -1; // of the last message
    bool routes = false;
    std::map<int, std::stop_source> accepted; // by descriptor
    std::optional<TcpConnection> connection;  // to the peer, unless this is a ROUTER socket
    std::chrono::milliseconds beat{};
    int silentBeats = 0;

    std::mutex mutex; // guards all below
    zmq::socket_t socket;
    zmq::socket_t monitor;
    bool started = false;
    bool draining = false;
    int pollers = 0;

    /// Must precede the first bind or connect, so that no event is missed.
    void prepare(const std::string& host) {
        static std::atomic<std::uint64_t> monitors = 0;
        const std::string endpoint = fmt::format("inproc://monitor-{}", monitors++);
        if (zmq_socket_monitor(socket.handle(), endpoint.c_str(), ZMQ_EVENT_ALL) != 0)
            throw zmq::error_t();
        monitor = zmq::socket_t(*context._zmq, zmq::socket_type::pair);
        monitor.set(option::rcvhwm, 0);
        monitor.connect(endpoint);
        socket.set(option::ipv6, host.find(':') != std::string::npos);
    }

    /// Returns whether there were any.
    bool drainMessages() {
        const std::lock_guard handling(handlerMutex);
        for (bool any = false;; any = true) {
            {
                const std::lock_guard lock(mutex);
                draining = socket && receiveAll(socket, received);
                if (!draining)
                    return any;
            }
            parts.clear();
            for (const zmq::message_t& part : received)
                parts.emplace_back(part.data<std::byte>(), part.size());
            const char* peer = lane == 0 ? zmq_msg_gets(received.back().handle(), "Peer-Address") : nullptr;
            if (listening) {
                const int from = zmq_msg_get(received.back().handle(), ZMQ_SRCFD);
                if (std::exchange(peerDescriptor, from) != from && !routes)
                    follow(from);
            }
            onMessage({parts, peer != nullptr ? peer : ""});
        }
    }

    void drainEvents() {
        const std::lock_guard handling(handlerMutex);
        std::vector<zmq::message_t> notice;
        for (;;) {
            {
                const std::lock_guard lock(mutex);
                if (!monitor || !receiveAll(monitor, notice))
                    return;
            }
            std::uint16_t number = 0;
            std::int32_t descriptor = 0;
            std::memcpy(&number, notice.front().data(), sizeof number);
            std::memcpy(&descriptor, notice.front().data<char>() + sizeof number, sizeof descriptor);
            if (number == ZMQ_EVENT_CONNECTED)
                follow(descriptor);
            if (number == ZMQ_EVENT_ACCEPTED)
                accepted[descriptor] = {};
            if (number == ZMQ_EVENT_DISCONNECTED && accepted.contains(descriptor))
                accepted.extract(descriptor).mapped().request_stop();
            const auto event = eventOf(number, listening);
            const bool stranger = listening && event == Event::Lost && descriptor != peerDescriptor;
            if (event && onEvent && !stranger)
                onEvent(*event);
        }
    }

    void follow(int descriptor) {
        if (!connection && (listening || beat.count() > 0))
            checkLater();
        connection.emplace(descriptor);
    }

    void checkLater() {
        constexpr std::chrono::milliseconds withoutBeats(5000);
        reactor.postAfter(beat.count() > 0 ? beat : withoutBeats, [self = weak_from_this()] {
            if (const auto state = self.lock())
                state->check();
        });
    }

    /// Detects a dead peer from TCP's state. ZeroMQ's timers would also count time in which a process is suspended.
    void check() {
        constexpr unsigned mostRetransmissions = 7; // about 25 s
        const std::lock_guard handling(handlerMutex);
        if (!connection)
            return;
        const auto health = connection->health();
        silentBeats = health && beat.count() > 0 && health->silence > 2 * beat ? silentBeats + 1 : 0;
        if (silentBeats < beatsOfPatience - 2 && (!health || health->retransmissions < mostRetransmissions))
            checkLater();
        else if (onEvent)
            onEvent(Event::Lost);
    }

    /// Call with `mutex` held. With the peer gone the message is dropped; the loss is an event.
    void put(zmq::message_t message, bool more) {
        const auto flags = zmq::send_flags::dontwait | (more ? zmq::send_flags::sndmore : zmq::send_flags::none);
        uninterrupted([&] { return socket.send(message, flags); });
        if (!more)
            drainLater();
    }

    /// Any call on the socket can swallow the signal on its descriptor that a message has arrived. Call with `mutex`
    /// held.
    void drainLater() {
        if (started && !draining && pollers == 0 &&
            (uninterrupted([&] { return socket.get(option::events); }) & ZMQ_POLLIN) != 0)
            reactor.post([self = shared_from_this()] { self->drainMessages(); });
    }
};

Socket::Socket(Context& context, Kind kind, std::size_t lane) : _state(std::make_shared<State>(context, lane)) {
    try {
        zmq::socket_t& socket = _state->socket = zmq::socket_t(*context._zmq, typeOf(kind));
        _state->routes = kind == Kind::Router;
        socket.set(option::linger, 0);
        socket.set(option::sndhwm, 0);
        socket.set(option::rcvhwm, 0);
        socket.set(option::affinity, std::uint64_t{1} << lane);
        socket.set(option::maxmsgsize,
                   static_cast<std::int64_t>(lane == 0 ? maxControlBytes : maxBulkBytes) + curveOverhead);
    } catch (const zmq::error_t& error) {
        throw Error(fmt::format("cannot make a socket: {}", error.what()));
    }
}

Socket::~Socket() {
    close();
}

void Socket::heartbeat(std::chrono::milliseconds patience) {
    const std::lock_guard lock(_state->mutex);
    _state->beat = patience / beatsOfPatience;
    _state->socket.set(option::heartbeat_ivl, static_cast<int>(_state->beat.count()));
    _state->socket.set(option::heartbeat_timeout, _state->routes ? static_cast<int>(patience.count()) : 0);
}

void Socket::limit(std::size_t bytes) {
    const std::lock_guard lock(_state->mutex);
    _state->socket.set(option::maxmsgsize, static_cast<std::int64_t>(bytes) + curveOverhead);
}

void Socket::bindInProcess(const std::string& name) {
    _state->socket.bind("inproc://" + name);
}

std::uint16_t Socket::listen(const std::string& host, PortRange ports, const Key& key, Protection protection) {
    const std::lock_guard lock(_state->mutex);
    zmq::socket_t& socket = _state->socket;
    std::string cause;
    try {
        _state->prepare(host);
        _state->listening = true;
        if (protection == Protection::Encrypted) {
            socket.set(option::curve_server, true);
            socket.set(option::curve_secretkey, encoded(key.derive("server")));
            const auto client = [bytes = decoded(publicKey(key.derive("client")))](std::string_view) { return bytes; };
            socket.set(option::zap_domain, _state->context.admit(client, false));
        } else {
            socket.set(option::plain_server, true);
            const auto password = [key](std::string_view user) { return passwordOf(key, user); };
            socket.set(option::zap_domain, _state->context.admit(password, true));
        }
        socket.set(option::handshake_ivl, 5000); // bounds how long a stranger holds a descriptor and a frame
        socket.set(option::backlog, 4096);
        // Keep-alive and not heartbeats: a client that is stopped in a debugger is not gone.
        socket.set(option::tcp_keepalive, 1);
        socket.set(option::tcp_keepalive_idle, 10);
        socket.set(option::tcp_keepalive_intvl, 5);
        socket.set(option::tcp_keepalive_cnt, 4);
        if (_state->routes) // the same limit for unacknowledged data; a DEALER socket uses `check`
            socket.set(option::tcp_maxrt, 30'000);
        for (unsigned port = ports.first; port <= ports.last; ++port) {
            const std::string endpoint = "tcp://" + Address{host, static_cast<std::uint16_t>(port)}.text();
            if (zmq_bind(socket.handle(), endpoint.c_str()) == 0) {
                const std::string bound = socket.get(option::last_endpoint);
                return static_cast<std::uint16_t>(std::stoi(bound.substr(bound.rfind(':') + 1)));
            }
            const int error = zmq_errno() == EAGAIN ? EADDRINUSE : zmq_errno(); // a monitor event can overwrite errno
            if (error != EADDRINUSE || port == ports.last)
                throw zmq::error_t(error);
        }
    } catch (const zmq::error_t& error) {
        cause = error.num() == ENODEV ? "it is not an address of this machine" : error.what();
    }
    throw Error(fmt::format("cannot listen on {}{}: {}", Address{host, ports.first}.text(),
                            ports.last > ports.first ? fmt::format("-{}", ports.last) : "", cause));
}

void Socket::connect(const Address& address, const Key& key, Protection protection, const std::string& name) {
    const std::lock_guard lock(_state->mutex);
    zmq::socket_t& socket = _state->socket;
    try {
        _state->prepare(address.host);
        if (protection == Protection::Encrypted) {
            socket.set(option::curve_serverkey, publicKey(key.derive("server")));
            socket.set(option::curve_publickey, publicKey(key.derive("client")));
            socket.set(option::curve_secretkey, encoded(key.derive("client")));
        } else {
            socket.set(option::plain_username, "jcl" + name);
            socket.set(option::plain_password, passwordOf(key, "jcl" + name));
        }
        if (!name.empty())
            socket.set(option::routing_id, name);
        socket.set(option::reconnect_ivl, -1); // ZeroMQ would draw each pause from the application's rand()
        socket.connect("tcp://" + address.text());
    } catch (const zmq::error_t& error) {
        throw Error(fmt::format("cannot connect to {}: {}", address.text(), error.what()));
    }
}

bool Socket::listens() const {
    return _state->listening;
}

void Socket::start(MessageHandler onMessage, EventHandler onEvent) {
    const std::scoped_lock lock(_state->handlerMutex, _state->mutex);
    _state->onMessage = std::move(onMessage);
    _state->onEvent = std::move(onEvent);
    _state->started = true;
    const auto watch = [&](zmq::socket_t& socket, const Reactor::Task& drain) {
        _state->reactor.watch(socket.get(option::fd), drain);
        _state->reactor.post(drain);
    };
    watch(_state->socket, [state = _state] { state->drainMessages(); });
    if (_state->monitor)
        watch(_state->monitor, [state = _state] { state->drainEvents(); });
}

std::stop_token Socket::senderGone() {
    _state->drainEvents(); // the descriptor may have been an earlier connection's
    if (const auto found = _state->accepted.find(_state->peerDescriptor); found != _state->accepted.end())
        return found->second.get_token();
    const std::stop_source ended;
    ended.request_stop();
    return ended.get_token();
}

void Socket::send(std::span<const Bytes> parts) {
    const std::lock_guard lock(_state->mutex);
    for (std::size_t i = 0; _state->socket && i < parts.size(); ++i)
        _state->put(zmq::message_t(parts[i].data(), parts[i].size()), i + 1 < parts.size());
}

void Socket::send(std::span<const Bytes> parts, Frame frame) {
    // libzmq orders the handover to its thread by means that ThreadSanitizer cannot see, so this atomic repeats it.
    struct Holder {
        std::shared_ptr<const void> owner;
        std::atomic<bool> made = false;
    };
    auto* holder = new Holder{std::move(frame.owner)};
    holder->made = true;
    const auto release = [](void* /*data*/, void* hint) {
        if (auto* given = static_cast<Holder*>(hint); given->made)
            delete given;
    };
    zmq::message_t payload(const_cast<std::byte*>(frame.bytes.data()), frame.bytes.size(), release, holder);
    const std::lock_guard lock(_state->mutex);
    if (!_state->socket)
        return;
    for (const Bytes part : parts)
        _state->put(zmq::message_t(part.data(), part.size()), true);
    _state->put(std::move(payload), false);
}

void Socket::beginPolling() {
    const std::lock_guard lock(_state->mutex);
    if (_state->pollers++ == 0 && _state->socket)
        _state->reactor.mute(_state->socket.get(option::fd), true);
}

bool Socket::poll() {
    const std::unique_lock handling(_state->handlerMutex, std::try_to_lock);
    return handling && _state->drainMessages();
}

void Socket::endPolling() {
    const std::lock_guard lock(_state->mutex);
    if (--_state->pollers > 0 || !_state->socket)
        return;
    _state->reactor.mute(_state->socket.get(option::fd), false);
    _state->drainLater();
}

void Socket::close() {
    const std::lock_guard handling(_state->handlerMutex);
    const std::lock_guard lock(_state->mutex);
    _state->connection.reset();
    // The monitor is stopped first: an I/O thread would block on an event that nobody can take.
    if (_state->monitor)
        zmq_socket_monitor(_state->socket.handle(), nullptr, 0);
    for (zmq::socket_t* socket : {&_state->socket, &_state->monitor}) {
        if (*socket)
            _state->reactor.forget(socket->get(option::fd));
        socket->close();
    }
}

} // namespace jcl::transport
