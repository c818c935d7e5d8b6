#pragma once

#include <jcl/protocol/Message.h>
#include <transport/Reactor.h>

namespace jcl::worker {

/// Sends an executor's completions to its client. While much else is still to run, the client is in no hurry, so they
/// wait a moment for company: a message costs more than a small step. Thread-safe. It must outlive the reactor.
class Reporter {
public:
    using Sender = std::function<void(protocol::Completions)>;

    Reporter(transport::Reactor& reactor, Sender send) : _reactor(reactor), _send(std::move(send)) {}

    /// The client has sent so many more instructions, in that epoch. Throws if too many would then be unfinished.
    void expect(std::size_t instructions, protocol::Epoch epoch);

    void report(std::vector<protocol::Completion> completions);

private:
    void flush();

    transport::Reactor& _reactor;
    const Sender _send;
    std::mutex _mutex;
    protocol::Epoch _epoch;
    std::size_t _unfinished = 0;
    std::vector<protocol::Completion> _held;
    bool _alarmSet = false;
};

} // namespace jcl::worker
