#include <transport/BulkChannel.h>

#include <transport/Context.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace jcl::transport {

static_assert(std::endian::native == std::endian::little, "headers and data travel as they lie in memory");

struct BulkChannel::Header {
    enum Kind : std::uint64_t {
        Offer,
        Request,
        Data,
        Failure,
        Greeting,
        Eager,
        EagerError
    }; // NOLINT(performance-enum-size): leaves no padding
    std::uint64_t kind;
    std::uint64_t id;
    std::uint64_t offset;
    std::uint64_t size;

    [[nodiscard]] Bytes bytes() const { return std::as_bytes(std::span(this, 1)); }
};

/// One transfer, shared by the channel, running handlers and frames in flight. Its destructor posts `done`.
struct BulkChannel::Transfer {
    Transfer(Reactor& reactor, std::uint64_t transferId, std::uint64_t bytes, Done onDone)
        : control(reactor), id(transferId), size(bytes), done(std::move(onDone)) {}
    Transfer(const Transfer&) = delete;
    Transfer& operator=(const Transfer&) = delete;
    ~Transfer() {
        control.post([done = std::move(done), error = std::move(error)] { done(error); });
    }

    Reactor& control;
    const std::uint64_t id;
    const std::uint64_t size;
    Done done;
    Source source;
    Sink sink;
    std::uint64_t requested = 0;
    std::uint64_t handled = 0;
    std::string error;
};

std::unique_ptr<Socket> BulkChannel::socketFor(Context& context, Socket::Kind kind, std::size_t index) {
    return std::make_unique<Socket>(context, kind, 1 + (index % context.stripes()));
}

Key BulkChannel::keyFor(const Key& key, std::size_t index) {
    return key.derive("stripe " + std::to_string(index));
}

BulkChannel::Stripes BulkChannel::connect(Context& context, const std::string& host,
                                          const std::vector<std::uint16_t>& ports, const Key& key,
                                          Protection protection) {
    Stripes stripes;
    for (std::size_t i = 0; i < ports.size(); ++i) {
        auto socket = socketFor(context, Socket::Kind::Dealer, i);
        socket->connect({host, ports[i]}, keyFor(key, i), protection);
        stripes.push_back(std::move(socket));
    }
    return stripes;
}

BulkChannel::Stripes BulkChannel::listen(Context& context, const std::string& host, PortRange range,
                                         std::vector<std::uint16_t>& ports, const Key& key, Protection protection) {
    // A port for each: connections that arrive together on one port would share an I/O thread.
    Stripes stripes;
    for (std::size_t i = 0; i < ports.size(); ++i) {
        auto socket = socketFor(context, Socket::Kind::Dealer, i);
        ports[i] = socket->listen(host, range, keyFor(key, i), protection);
        stripes.push_back(std::move(socket));
    }
    return stripes;
}

BulkChannel::BulkChannel(Context& context, Stripes stripes, std::size_t credit, Stripe::EventHandler onEvent,
                         EagerHandler onEager)
    : _control(context.reactor()), _stripes(std::move(stripes)), _credit(credit), _onEvent(std::move(onEvent)),
      _onEager(std::move(onEager)), _openRequests(_stripes.size()), _ungreeted(_stripes.size()) {
    for (std::size_t i = 0; i < _stripes.size(); ++i) {
        if (!_stripes[i]->listens())
            sendHeader(i, {Header::Greeting, 0, 0, 0});
        const auto onMessage = [this, i](const Message& message) {
            if (!handle(i, message))
                _onEvent(Event::Lost);
        };
        _stripes[i]->start(onMessage, [this](Event event) {
            if (event != Event::Established)
                _onEvent(event);
        });
    }
}

void BulkChannel::sendHeader(std::size_t stripe, const Header& header) {
    _stripes[stripe]->send(std::array{header.bytes()});
}

void BulkChannel::post(const EagerMessage& message, std::shared_ptr<const void> token) {
    const bool failed = !message.error.empty();
    const Header header{failed ? Header::EagerError : Header::Eager, message.id, 0, 0};
    const Bytes bytes = failed ? std::as_bytes(std::span(message.error)) : message.bytes;
    const auto held = std::make_shared<std::pair<std::vector<std::byte>, std::shared_ptr<const void>>>(
        std::vector(bytes.begin(), bytes.end()), std::move(token));
    _stripes.front()->send(std::array{header.bytes()}, Frame{held->first, held});
}

bool BulkChannel::closed() {
    const std::lock_guard lock(_mutex);
    return !_closed.empty();
}

BulkChannel::~BulkChannel() {
    close("the connection was closed");
}

void BulkChannel::close(const std::string& reason) {
    for (const auto& stripe : _stripes)
        stripe->close();
    const std::lock_guard lock(_mutex);
    _closed = reason;
    _requesting.clear();
    for (Transfers* transfers : {&_sending, &_receiving}) {
        for (const auto& [id, transfer] : *transfers)
            transfer->error = reason;
        transfers->clear();
    }
}

std::shared_ptr<BulkChannel::Transfer> BulkChannel::enter(Transfers& transfers, std::uint64_t id, std::uint64_t size,
                                                          Done done) {
    auto transfer = std::make_shared<Transfer>(_control, id, size, std::move(done));
    transfer->error = _closed;
    if (!_closed.empty())
        return nullptr;
    return transfers[id] = transfer;
}

void BulkChannel::send(std::uint64_t id, std::uint64_t size, Source source, Done done) {
    const std::lock_guard lock(_mutex);
    if (const auto transfer = enter(_sending, id, size, std::move(done))) {
        transfer->source = std::move(source);
        if (_ungreeted == 0)
            sendHeader(0, {Header::Offer, id, 0, size});
    }
}

void BulkChannel::receive(std::uint64_t id, std::uint64_t size, Sink sink, Done done) {
    const std::lock_guard lock(_mutex);
    if (const auto transfer = enter(_receiving, id, size, std::move(done))) {
        transfer->sink = std::move(sink);
        if (_offered.erase(id) != 0)
            _requesting.push_back(transfer);
        requestFrames();
    }
}

void BulkChannel::requestFrames() {
    while (_ungreeted == 0 && !_requesting.empty()) {
        const auto idlest = std::ranges::min_element(_openRequests);
        if (*idlest >= _credit)
            return;
        ++*idlest;
        Transfer& transfer = *_requesting.front();
        const std::uint64_t size = std::min<std::uint64_t>(frameBytes, transfer.size - transfer.requested);
        sendHeader(idlest - _openRequests.begin(), {Header::Request, transfer.id, transfer.requested, size});
        transfer.requested += size;
        if (transfer.requested == transfer.size)
            _requesting.pop_front();
    }
}

bool BulkChannel::handle(std::size_t stripe, const Message& message) {
    Header header{};
    if (message.parts.front().size() != sizeof header)
        return false;
    std::memcpy(&header, message.parts.front().data(), sizeof header);
    if (header.kind == Header::Request)
        return serve(stripe, header);
    if (header.kind == Header::Greeting)
        return greeted(stripe);
    if ((header.kind == Header::Eager || header.kind == Header::EagerError) && _onEager) {
        const Bytes payload = message.parts.back();
        const std::string_view text(reinterpret_cast<const char*>(payload.data()), payload.size());
        _onEager(header.kind == Header::Eager ? EagerMessage{header.id, payload} : EagerMessage{header.id, {}, text});
        return true;
    }
    if (header.kind != Header::Offer)
        return message.parts.size() == 2 && take(stripe, header, message.parts.back());

    const std::lock_guard lock(_mutex);
    if (const auto found = _receiving.find(header.id); found == _receiving.end())
        _offered.insert(header.id);
    else if (found->second->requested == 0)
        _requesting.push_back(found->second);
    requestFrames();
    return true;
}

bool BulkChannel::greeted(std::size_t stripe) {
    std::unique_lock lock(_mutex);
    if (_ungreeted == 0)
        return false;
    if (_stripes[stripe]->listens())
        sendHeader(stripe, {Header::Greeting, 0, 0, 0});
    if (--_ungreeted > 0)
        return true;
    for (const auto& [id, transfer] : _sending)
        sendHeader(0, {Header::Offer, id, 0, transfer->size});
    requestFrames();
    lock.unlock();
    _onEvent(Event::Established);
    return true;
}

std::shared_ptr<BulkChannel::Transfer> BulkChannel::account(Transfers& transfers, const Header& header) {
    const std::lock_guard lock(_mutex);
    const auto found = transfers.find(header.id);
    if (found == transfers.end())
        return nullptr;
    auto transfer = found->second;
    if (header.size == 0 || header.size > frameBytes || header.size > transfer->size ||
        header.offset > transfer->size - header.size)
        return nullptr;
    transfer->handled += header.size;
    if (transfer->handled >= transfer->size)
        transfers.erase(found);
    return transfer;
}

bool BulkChannel::serve(std::size_t stripe, const Header& request) {
    const auto transfer = account(_sending, request);
    if (!transfer)
        return false;
    Header reply{Header::Data, request.id, request.offset, request.size};
    try {
        Frame frame = transfer->source(request.offset, request.size);
        // The frame keeps the transfer alive. Its bytes are released first, so `done` comes after their release.
        auto both = std::make_shared<std::pair<std::shared_ptr<Transfer>, std::shared_ptr<const void>>>(
            transfer, std::move(frame.owner));
        _stripes[stripe]->send(std::array{reply.bytes()}, Frame{frame.bytes, std::move(both)});
    } catch (const std::exception& error) {
        reply.kind = Header::Failure;
        _stripes[stripe]->send(std::array{reply.bytes(), std::as_bytes(std::span(std::string_view(error.what())))});
        const std::lock_guard lock(_mutex);
        transfer->error = error.what();
    }
    return true;
}

bool BulkChannel::take(std::size_t stripe, const Header& header, Bytes payload) {
    const bool failed = header.kind == Header::Failure;
    if (!failed && (header.kind != Header::Data || payload.size() != header.size))
        return false;
    const auto transfer = account(_receiving, header);
    if (!transfer)
        return false;
    std::string error;
    try {
        if (failed)
            error.assign(reinterpret_cast<const char*>(payload.data()), payload.size());
        else
            transfer->sink(header.offset, payload);
    } catch (const std::exception& thrown) {
        error = thrown.what();
    }
    const std::lock_guard lock(_mutex);
    if (!error.empty())
        transfer->error = error;
    --_openRequests[stripe];
    requestFrames();
    return true;
}

} // namespace jcl::transport
