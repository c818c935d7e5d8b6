#pragma once

#include <jcl/engine/WorkerUnavailable.h>
#include <jcl/protocol/Message.h>
#include <transport/Socket.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>

namespace jcl::engine {

/// A control connection to a worker or an executor. It carries requests and replies, and later perhaps a stream.
class ControlChannel {
public:
    static constexpr std::string_view lostReason =
        "the connection was lost: the worker has stopped or cannot be reached";

    /// `stop` cuts short the wait for an answer.
    ControlChannel(transport::Context& context, transport::Address address, const transport::Key& key,
                   std::stop_token stop);

    /// Throws WorkerUnavailable, with the bare reason, if the answer has another type or does not come in time.
    template <class Answer> Answer ask(const protocol::Message& question, std::chrono::seconds limit) {
        protocol::Message answer = exchange(question, limit);
        if (!std::holds_alternative<Answer>(answer))
            throw WorkerUnavailable(WorkerUnavailable::Cause::Silence, "it gave an answer that was not asked for");
        return std::get<Answer>(std::move(answer));
    }

    /// Passes all further messages to `received`: queued ones at once, and later ones on the control reactor. `broken`
    /// may be called more than once, from any thread, and must not block.
    /// With `rings`, messages go through those from now on, and the socket still notices a silent peer.
    void stream(std::function<void(protocol::Message)> received, std::function<void(const std::string&)> broken,
                std::unique_ptr<transport::Stripe> rings = {});

    /// Where messages go. Polling it calls `received` on the polling thread.
    [[nodiscard]] transport::Stripe& stripe() { return _rings ? *_rings : *_socket; }

    /// Makes `ask` throw, unless the other end has connected. On loopback, where only load can delay that, an attempt
    /// must also have been refused. Thread-safe.
    void giveUpConnecting();

    [[nodiscard]] bool isBroken() {
        const std::lock_guard lock(_mutex);
        return !_failure.empty();
    }

    void send(const protocol::Message& message);
    void close();

private:
    void connect();
    void start(transport::Stripe& stripe);
    protocol::Message exchange(const protocol::Message& question, std::chrono::seconds limit);
    void take(transport::Bytes bytes);
    void notice(transport::Event event);
    void fail(WorkerUnavailable::Cause cause, const std::string& reason);

    transport::Context& _context;
    const transport::Address _address;
    const transport::Key _key;
    const std::stop_token _stop;
    std::mutex _mutex;
    std::condition_variable_any _message;
    std::deque<protocol::Message> _answers;
    std::string _failure;
    WorkerUnavailable::Cause _cause = WorkerUnavailable::Cause::Silence;
    bool _established = false;
    bool _unreachable = false; // at the last attempt to connect
    bool _wasUnreachable = false;
    bool _cut = false;    // the other end has ended this attempt's handshake
    bool _wasCut = false; // or an earlier attempt's
    std::function<void(protocol::Message)> _received;
    std::function<void(const std::string&)> _broken;
    std::unique_ptr<transport::Socket> _socket;
    std::unique_ptr<transport::Stripe> _rings;
};

} // namespace jcl::engine
