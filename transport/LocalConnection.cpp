// The handshake has four messages: the connecting end's proof and name; the listener's proof; the shape of the
// connection, with its descriptors; and one byte that confirms it.

#include <transport/LocalConnection.h>

#include <transport/Context.h>
#include <transport/Error.h>
#include <transport/RingStripe.h>

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <set>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

namespace jcl::transport {
namespace {

using Use = RingStripe::Use;

constexpr std::size_t mostDescriptors = 16;
constexpr std::size_t proofBytes = sizeof(Key::Secret);
constexpr int packets = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK;

/// Names the running kernel and this thread's network namespace, in which an abstract name has only one socket. So a
/// stranger elsewhere cannot pass the proofs on. Empty if it is unknown.
std::string placeOfThread() {
    std::string boot;
    struct stat space{};
    if (!(std::ifstream("/proc/sys/kernel/random/boot_id") >> boot) || stat("/proc/thread-self/ns/net", &space) != 0)
        return {};
    return fmt::format("jcl/{}/{}/", boot, space.st_ino);
}

/// Calls `bind` or `connect`.
template <class Call> bool atAddress(Call call, const Descriptor& socket, const std::string& address) {
    sockaddr_un name{.sun_family = AF_UNIX, .sun_path = {}};
    const std::size_t length = address.copy(&name.sun_path[1], sizeof name.sun_path - 1);
    return call(socket.get(), reinterpret_cast<sockaddr*>(&name),
                static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length)) == 0;
}

std::string proofOf(const Key& key, std::string_view role, const std::string& name) {
    const Key proof = key.derive(fmt::format("{} {}", role, name));
    return {proof.secret().begin(), proof.secret().end()};
}

struct Packet {
    std::string bytes;
    std::vector<Descriptor> files;
};

bool sendPacket(const Descriptor& socket, std::string bytes, const std::vector<int>& files = {}) {
    alignas(cmsghdr) std::array<char, CMSG_SPACE(mostDescriptors * sizeof(int))> control{};
    iovec part{bytes.data(), bytes.size()};
    msghdr message{};
    message.msg_iov = &part;
    message.msg_iovlen = 1;
    if (files.size() > mostDescriptors)
        return false;
    if (!files.empty()) {
        message.msg_control = control.data();
        message.msg_controllen = CMSG_SPACE(files.size() * sizeof(int));
        cmsghdr* header = CMSG_FIRSTHDR(&message);
        header->cmsg_len = CMSG_LEN(files.size() * sizeof(int));
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        std::memcpy(CMSG_DATA(header), files.data(), files.size() * sizeof(int));
    }
    return sendmsg(socket.get(), &message, MSG_NOSIGNAL) > 0;
}

/// None if no packet waits. It has no bytes if the socket has closed, or the packet was too large.
std::optional<Packet> receivePacket(const Descriptor& socket) {
    alignas(cmsghdr) std::array<char, CMSG_SPACE(mostDescriptors * sizeof(int))> control{};
    Packet packet{std::string(256, '\0'), {}};
    iovec part{packet.bytes.data(), packet.bytes.size()};
    msghdr message{};
    message.msg_iov = &part;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    const ssize_t size = recvmsg(socket.get(), &message, MSG_CMSG_CLOEXEC);
    if (size < 0)
        return errno == EAGAIN ? std::nullopt : std::optional(Packet());
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr && header->cmsg_type == SCM_RIGHTS) {
        std::vector<int> numbers((header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
        std::memcpy(numbers.data(), CMSG_DATA(header), numbers.size() * sizeof(int));
        for (const int number : numbers)
            packet.files.emplace_back(number);
    }
    packet.bytes.resize((message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) != 0 ? 0 : size);
    return packet;
}

/// Empty if none comes in time.
std::string awaitPacket(const Descriptor& socket, std::chrono::steady_clock::time_point end) {
    for (pollfd wanted{socket.get(), POLLIN, 0}; std::chrono::steady_clock::now() < end; ::poll(&wanted, 1, 20)) {
        if (const auto packet = receivePacket(socket))
            return packet->bytes;
    }
    return {};
}

/// The stripes of a connection. Their rings lie in one file, with those for control first.
struct Shape {
    bool control;
    std::size_t stripes;

    [[nodiscard]] std::size_t sockets() const { return stripes + (control ? 1 : 0); }

    [[nodiscard]] std::size_t offsetOf(std::size_t stripe) const {
        return (control ? RingStripe::bytesFor(Use::Control) : 0) + (stripe * RingStripe::bytesFor(Use::Bulk));
    }

    [[nodiscard]] off_t bytes() const { return static_cast<off_t>(offsetOf(stripes)); }

    /// `ends` has a socket for each stripe, and then one for control.
    [[nodiscard]] LocalConnection connect(Context& context, const Descriptor& memory, std::span<Descriptor> ends,
                                          bool listens) const {
        LocalConnection connection;
        for (std::size_t i = 0; i < stripes; ++i)
            connection.stripes.push_back(std::make_unique<RingStripe>(context.reactor(1 + (i % context.stripes())),
                                                                      Use::Bulk, memory.get(), offsetOf(i),
                                                                      std::move(ends[i]), listens));
        if (control)
            connection.control = std::make_unique<RingStripe>(context.reactor(), Use::Control, memory.get(), 0,
                                                              std::move(ends[stripes]), listens);
        return connection;
    }
};

} // namespace

std::optional<LocalConnection> LocalConnection::open(Context& context, const std::string& address, const Key& key,
                                                     const Request& request, std::chrono::duration<double> limit) try {
    const auto end = std::chrono::steady_clock::now() + std::chrono::ceil<std::chrono::milliseconds>(limit);
    if (const std::string place = placeOfThread(); place.empty() || !address.starts_with(place))
        return std::nullopt;
    const Descriptor socket(::socket(AF_UNIX, packets, 0));
    if (!atAddress(::connect, socket, address) ||
        !sendPacket(socket, proofOf(key, "connector", request.name) + request.name) ||
        awaitPacket(socket, end) != proofOf(key, "listener", request.name))
        return std::nullopt;

    // Sealed, since touching a page that the other end has cut off would end this process.
    const Shape shape{request.control, request.stripes};
    const Descriptor memory(memfd_create("jcl-rings", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    rlimit fileSize{}; // growing a file beyond it raises a signal
    if (getrlimit(RLIMIT_FSIZE, &fileSize) != 0 || fileSize.rlim_cur < static_cast<rlim_t>(shape.bytes()) ||
        ftruncate(memory.get(), shape.bytes()) != 0 ||
        fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0)
        return std::nullopt;
    std::vector<Descriptor> ours;
    std::vector<Descriptor> theirs;
    std::vector<int> files{memory.get()};
    while (ours.size() < shape.sockets()) {
        std::array<int, 2> pair{};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair.data()) != 0)
            return std::nullopt;
        ours.emplace_back(pair[0]);
        files.push_back(theirs.emplace_back(pair[1]).get());
    }
    files.insert(files.end(), request.files.begin(), request.files.end());
    LocalConnection connection = shape.connect(context, memory, ours, false);
    if (!sendPacket(socket, {static_cast<char>(shape.control), static_cast<char>(shape.stripes)}, files) ||
        awaitPacket(socket, end).empty())
        return std::nullopt;
    return connection;
} catch (const Error&) { // no room for the mappings
    return std::nullopt;
}

struct LocalListener::State : std::enable_shared_from_this<State> {
    State(Context& owner, Keys given, Handler taker)
        : context(owner), keys(std::move(given)), handler(std::move(taker)) {}

    struct Caller {
        Descriptor socket;
        std::optional<std::string> name = {}; // once it has proved itself
    };

    Context& context;
    const Descriptor socket{::socket(AF_UNIX, packets, 0)};
    std::mutex mutex; // held while `keys` or `handler` runs
    Keys keys;
    Handler handler;
    std::set<std::string> admitted;

    void listen() {
        const std::lock_guard lock(mutex);
        if (handler)
            context.reactor().watch(socket.get(), [self = shared_from_this()] { self->accept(); });
    }

    void accept() {
        constexpr std::chrono::seconds patience(5); // with a stranger
        Reactor& reactor = context.reactor();
        const auto caller = std::make_shared<Caller>(
            Caller{Descriptor(accept4(socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK))});
        if (!caller->socket) { // out of descriptors, which trying again at once would not cure
            reactor.forget(socket.get());
            return reactor.postAfter(std::chrono::milliseconds(100), [self = shared_from_this()] { self->listen(); });
        }
        reactor.watch(caller->socket.get(), [self = shared_from_this(), caller] {
            auto packet = receivePacket(caller->socket);
            if (packet && !self->answer(*caller, std::move(*packet)))
                self->context.reactor().forget(caller->socket.get());
        });
        reactor.postAfter(patience, [&reactor, weak = std::weak_ptr(caller)] {
            if (const auto slow = weak.lock())
                reactor.forget(slow->socket.get());
        });
    }

    /// Returns whether the handshake goes on.
    bool answer(Caller& caller, Packet packet) {
        const std::lock_guard lock(mutex);
        if (handler && caller.name) {
            connect(caller.socket, *caller.name, std::move(packet));
            return false;
        }
        if (!handler || packet.bytes.size() < proofBytes)
            return false;
        const std::string name = packet.bytes.substr(proofBytes);
        const Key key = keys(name);
        // Hashes are compared, so that the time taken tells nothing about the proof.
        if (key.derive(packet.bytes).secret() != key.derive(proofOf(key, "connector", name) + name).secret() ||
            !admitted.insert(name).second)
            return false;
        caller.name = name;
        return sendPacket(caller.socket, proofOf(key, "listener", name));
    }

    void connect(const Descriptor& caller, const std::string& name, Packet packet) try {
        if (packet.bytes.size() != 2)
            return;
        const Shape shape{packet.bytes[0] != 0, static_cast<unsigned char>(packet.bytes[1])};
        if (shape.stripes == 0 || packet.files.size() <= shape.sockets())
            return;
        const Descriptor& memory = packet.files.front();
        const int seals = fcntl(memory.get(), F_GET_SEALS);
        if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || lseek(memory.get(), 0, SEEK_END) != shape.bytes())
            return;
        const std::span rest = std::span(packet.files).subspan(1);
        LocalConnection connection = shape.connect(context, memory, rest, true);
        std::ranges::move(rest.subspan(shape.sockets()), std::back_inserter(connection.files));
        handler(name, std::move(connection));
        sendPacket(caller, "!");
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): the other end gets no confirmation
    }
};

LocalListener::LocalListener(Context& context, Keys keys, Handler handler)
    : _state(std::make_shared<State>(context, std::move(keys), std::move(handler))) {
    const std::string place = placeOfThread();
    const Key random = Key::generate();
    const std::string address = fmt::format("{}{:02x}", place, fmt::join(std::span(random.secret()).first(12), ""));
    if (place.empty() || !atAddress(::bind, _state->socket, address) || ::listen(_state->socket.get(), 4096) != 0)
        return;
    _address = address;
    _state->listen();
}

LocalListener::~LocalListener() {
    const std::lock_guard lock(_state->mutex);
    _state->handler = nullptr;
    _state->context.reactor().forget(_state->socket.get());
}

} // namespace jcl::transport
