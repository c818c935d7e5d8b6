#include <transport/RingStripe.h>

#include <transport/Error.h>
#include <transport/Ring.h>
#include <transport/Socket.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <sys/mman.h>
#include <sys/socket.h>

namespace jcl::transport {
namespace {

constexpr std::size_t headerBytes = 64 << 10; // a whole number of pages on any machine

/// A bulk ring holds two frames, so that one is read while the next is written. More would only leave the caches.
std::size_t capacityFor(RingStripe::Use use) {
    return use == RingStripe::Use::Control ? 256 << 10 : (2 * Socket::maxBulkBytes) + headerBytes;
}

/// One ring's header, its data, and the data again.
class RingMapping {
public:
    RingMapping(int memory, std::size_t offset, std::size_t capacity) : _capacity(capacity) {
        const auto map = [&](void* address, std::size_t size, std::size_t from, int flags) {
            void* mapped = mmap(address, size, PROT_READ | PROT_WRITE, flags, memory, static_cast<off_t>(from));
            if (mapped == MAP_FAILED)
                throw Error(std::string("cannot map shared memory: ") + std::strerror(errno));
            return static_cast<std::byte*>(mapped);
        };
        const std::size_t all = headerBytes + (2 * capacity);
        _first = {map(nullptr, all, offset, MAP_SHARED), [all](std::byte* first) { munmap(first, all); }};
        map(_first.get() + headerBytes + capacity, capacity, offset + headerBytes, MAP_SHARED | MAP_FIXED);
        madvise(_first.get(), all, MADV_DONTFORK);
    }

    [[nodiscard]] Ring ring() const {
        return {reinterpret_cast<Ring::Header*>(_first.get()), _first.get() + headerBytes, _capacity};
    }

private:
    std::size_t _capacity;
    std::shared_ptr<std::byte> _first;
};

} // namespace

struct RingStripe::State {
    Reactor& reactor;
    const RingMapping incoming;
    const RingMapping outgoing;
    const Descriptor socket;
    RingReader reader;
    RingWriter writer{outgoing.ring()};

    std::recursive_mutex handlerMutex{}; // guards the reader and the handlers; taken before `mutex`
    MessageHandler onMessage{};
    EventHandler onEvent{};
    bool reads = false;
    std::atomic<int> pollers = 0;
    std::mutex mutex{}; // guards the writer and `closed`
    bool closed = false;

    State(Reactor& owner, Use use, int memory, std::size_t offset, Descriptor given, bool listens)
        : reactor(owner), incoming(memory, offset + (listens ? 0 : bytesFor(use) / 2), capacityFor(use)),
          outgoing(memory, offset + (listens ? bytesFor(use) / 2 : 0), capacityFor(use)), socket(std::move(given)),
          reader(incoming.ring(), use == Use::Control ? Socket::maxControlBytes : capacityFor(use)) {}

    /// If the socket is full, the peer has enough to wake it.
    void wakePeer() const { ::send(socket.get(), "", 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

    [[nodiscard]] bool hasInput() const { return incoming.ring().header->written != incoming.ring().header->read; }

    void send(std::span<const Bytes> parts, const Frame* frame) {
        RingWriter::Owners released; // after the lock
        const std::lock_guard lock(mutex);
        if (closed)
            return;
        for (const Bytes& part : parts)
            writer.add({part, {}}, frame == nullptr && &part == &parts.back());
        if (frame != nullptr)
            writer.add(*frame, true);
        if (writer.flush(released))
            wakePeer();
    }

    /// Handles one message, if there is one. Call with `handlerMutex` held, like `lose`.
    bool readOne() {
        std::span<const Bytes> parts;
        try {
            if (reads)
                parts = reader.next();
        } catch (const Error&) {
            lose();
        }
        if (!parts.empty())
            onMessage({parts, {}});
        if (reads && reader.release())
            wakePeer();
        return !parts.empty();
    }

    void lose() {
        reactor.forget(socket.get());
        if (std::exchange(reads, false) && onEvent)
            onEvent(Event::Lost);
    }

    /// Reads until the ring is empty, and the peer knows that it must wake this end. A poller takes that over.
    void readAndSleep() {
        const std::lock_guard handling(handlerMutex);
        for (bool more = true; more && reads && pollers == 0;) {
            while (readOne()) {
            }
            if (pollers == 0) // only a poller clears the flag, since it sets it again when it ends
                incoming.ring().header->readerSleeps = 1;
            more = readOne();
        }
    }

    void woken() {
        std::array<char, 256> bytes{};
        const ssize_t count = recv(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
        if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) {
            const std::lock_guard handling(handlerMutex);
            while (readOne()) {
            }
            return lose();
        }
        send({}, nullptr); // there may be room again
        readAndSleep();
    }
};

std::size_t RingStripe::bytesFor(Use use) {
    return 2 * (headerBytes + capacityFor(use));
}

RingStripe::RingStripe(Reactor& reactor, Use use, int memory, std::size_t offset, Descriptor socket, bool listens)
    : _listens(listens), _state(std::make_shared<State>(reactor, use, memory, offset, std::move(socket), listens)) {}

RingStripe::~RingStripe() {
    close();
}

void RingStripe::start(MessageHandler onMessage, EventHandler onEvent) {
    const std::lock_guard handling(_state->handlerMutex);
    _state->onMessage = std::move(onMessage);
    _state->onEvent = std::move(onEvent);
    _state->reads = true;
    _state->reactor.watch(_state->socket.get(), [state = _state] { state->woken(); });
    _state->reactor.post([state = _state] { state->readAndSleep(); });
}

void RingStripe::send(std::span<const Bytes> parts) {
    _state->send(parts, nullptr);
}

void RingStripe::send(std::span<const Bytes> parts, Frame frame) {
    _state->send(parts, &frame);
}

void RingStripe::beginPolling() {
    ++_state->pollers;
    _state->incoming.ring().header->readerSleeps = 0;
}

bool RingStripe::poll() {
    if (!_state->hasInput())
        return false;
    const std::unique_lock handling(_state->handlerMutex, std::try_to_lock);
    return handling && _state->readOne();
}

void RingStripe::endPolling() {
    if (--_state->pollers > 0)
        return;
    _state->incoming.ring().header->readerSleeps = 1;
    if (_state->hasInput())
        _state->reactor.post([state = _state] { state->readAndSleep(); });
}

void RingStripe::close() {
    RingWriter unsent(_state->outgoing.ring()); // released after the locks
    const std::lock_guard handling(_state->handlerMutex);
    const std::lock_guard lock(_state->mutex);
    _state->reads = false;
    _state->closed = true;
    std::swap(unsent, _state->writer);
    _state->reactor.forget(_state->socket.get());
    shutdown(_state->socket.get(), SHUT_RDWR); // a forked child may hold a copy
}

} // namespace jcl::transport
