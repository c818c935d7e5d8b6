#pragma once

#include <jcl/executor/Executor.h>
#include <transport/Reactor.h>
#include <transport/Stripe.h>

#include <atomic>

namespace jcl::worker {

/// Makes the control reactor poll for short instructions to end, and for the client's next batch, while either is due.
/// One thread then receives, launches and answers, and none has to wake. It must outlive the reactor.
class BatchPoller {
public:
    BatchPoller(transport::Reactor& reactor, transport::Stripe& client, executor::Executor& executor)
        : _reactor(reactor), _client(client), _executor(executor) {}

    /// On the reactor, before a batch is submitted.
    void received(bool isBrief);

    /// From any thread: the client has all its answers, so it will probably send more.
    void answeredAll();

private:
    using Clock = std::chrono::steady_clock;

    void extend();
    void poll();

    transport::Reactor& _reactor;
    transport::Stripe& _client;
    executor::Executor& _executor;
    std::atomic<bool> _polling = false;
    Clock::time_point _until;
};

} // namespace jcl::worker
