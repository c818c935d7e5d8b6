#include <jcl/engine/ControlChannel.h>

#include <jcl/protocol/Wire.h>

#include <fmt/core.h>

#include <utility>

namespace jcl::engine {

ControlChannel::ControlChannel(transport::Context& context, transport::Address address, const transport::Key& key,
                               std::stop_token stop)
    : _context(context), _address(std::move(address)), _key(key), _stop(std::move(stop)) {
    connect();
}

void ControlChannel::connect() {
    _socket = std::make_unique<transport::Socket>(_context, transport::Socket::Kind::Dealer);
    { // no more events of the last attempt can come
        const std::lock_guard lock(_mutex);
        _wasCut = std::exchange(_cut, false) || _wasCut;
    }
    _socket->heartbeat(std::chrono::seconds(4));
    _socket->connect(_address, _key, transport::Protection::Encrypted);
    start(*_socket);
}

void ControlChannel::start(transport::Stripe& stripe) {
    stripe.start([this](const transport::Message& message) { take(message.parts.back()); },
                 [this](transport::Event event) { notice(event); });
}

void ControlChannel::send(const protocol::Message& message) {
    stripe().send(std::array{transport::Bytes(protocol::encode(message))});
}

void ControlChannel::close() {
    _socket->close();
    stripe().close();
}

protocol::Message ControlChannel::exchange(const protocol::Message& question, std::chrono::seconds limit) {
    std::unique_lock lock(_mutex);
    if (!_failure.empty()) // an answer that came too late would pass for the next one
        throw WorkerUnavailable(_cause, _failure);
    lock.unlock();
    send(question);
    lock.lock();
    constexpr std::chrono::milliseconds slice(250); // waiting in slices, a suspended process loses only one
    const auto hasResult = [this] { return !_answers.empty() || !_failure.empty(); };
    for (auto left = limit / slice; left > 0 && !hasResult() && !_stop.stop_requested(); --left) {
        if (std::exchange(_unreachable, false) || _cut) { // the worker may be starting, or restarting
            lock.unlock();
            connect();
            send(question);
            lock.lock();
        }
        _message.wait_for(lock, _stop, slice, [&] { return hasResult() || _cut; });
    }
    if (!hasResult())
        _failure = fmt::format("{} at that address within {} s",
                               _established ? "no answer came from the program" : "no worker answered", limit.count());
    if (_answers.empty())
        throw WorkerUnavailable(_cause, _failure);
    protocol::Message answer = std::move(_answers.front());
    _answers.pop_front();
    if (const auto* refusal = std::get_if<protocol::Refusal>(&answer))
        throw WorkerUnavailable(WorkerUnavailable::Cause::Refusal, refusal->reason);
    return answer;
}

void ControlChannel::stream(std::function<void(protocol::Message)> received,
                            std::function<void(const std::string&)> broken, std::unique_ptr<transport::Stripe> rings) {
    _rings = std::move(rings);
    if (_rings)
        start(*_rings);
    const std::lock_guard lock(_mutex);
    _received = std::move(received);
    _broken = std::move(broken);
    for (protocol::Message& message : std::exchange(_answers, {}))
        _received(std::move(message));
    if (!_failure.empty())
        _broken(_failure);
}

void ControlChannel::take(transport::Bytes bytes) {
    protocol::Message message;
    try {
        message = protocol::decode(bytes);
    } catch (const protocol::VersionError& error) {
        return fail(WorkerUnavailable::Cause::Version, error.what());
    } catch (const protocol::WireError& error) {
        return fail(WorkerUnavailable::Cause::Silence, error.what());
    }
    std::unique_lock lock(_mutex);
    if (_received) {
        lock.unlock();
        return _received(std::move(message));
    }
    _answers.push_back(std::move(message));
    _message.notify_one();
}

void ControlChannel::notice(transport::Event event) {
    std::unique_lock lock(_mutex);
    _unreachable = event == transport::Event::Unreachable;
    _wasUnreachable = _wasUnreachable || _unreachable;
    if (_unreachable)
        return;
    _established = _established || event == transport::Event::Established;
    // A worker with another key ends the handshake, but so does one that dies. Only the first does it twice.
    const bool refused = !_established;
    if (refused && !_wasCut) {
        _cut = true;
        return _message.notify_one();
    }
    lock.unlock();
    if (refused)
        fail(WorkerUnavailable::Cause::Key, "it refused the connection");
    else if (event != transport::Event::Established)
        fail(WorkerUnavailable::Cause::Silence, std::string(lostReason));
}

void ControlChannel::giveUpConnecting() {
    std::unique_lock lock(_mutex);
    if (_established || (_address.isLoopback() && !_wasUnreachable))
        return;
    lock.unlock();
    fail(WorkerUnavailable::Cause::Silence, "no worker has answered at that address yet");
}

void ControlChannel::fail(WorkerUnavailable::Cause cause, const std::string& reason) {
    const std::lock_guard lock(_mutex);
    if (_failure.empty())
        std::tie(_cause, _failure) = std::pair(cause, reason);
    _message.notify_one();
    if (_broken)
        _broken(reason);
}

} // namespace jcl::engine
