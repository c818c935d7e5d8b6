#include <jcl/worker/BatchPoller.h>

#include <jcl/system/Cores.h>

namespace jcl::worker {
namespace {

/// For which the reactor's other work may wait. Also the least time to poll: even on one core, yielding to a short
/// kernel costs less than two threads' waking.
constexpr std::chrono::microseconds pollingSlice(50);

} // namespace

void BatchPoller::received(bool isBrief) {
    if (isBrief)
        extend();
    else
        _until = {};
}

void BatchPoller::answeredAll() {
    if (!_polling && system::spinTime().count() > 0)
        _reactor.post([this] { extend(); });
}

void BatchPoller::extend() {
    _until = Clock::now() + std::max(system::spinTime(), pollingSlice);
    if (_polling.exchange(true))
        return;
    _client.beginPolling();
    _executor.setPolled(true);
    _reactor.post([this] { poll(); });
}

void BatchPoller::poll() {
    const Clock::time_point pause = Clock::now() + pollingSlice;
    for (Clock::time_point now = Clock::now(); now < _until; now = Clock::now()) {
        if (now >= pause)
            return _reactor.post([this] { poll(); });
        if (_client.poll())
            continue;
        if (_executor.poll())
            extend();
        else
            std::this_thread::yield();
    }
    _polling = false;
    _executor.setPolled(false);
    _client.endPolling();
}

} // namespace jcl::worker
