#include <jcl/engine/DirectCompletions.h>

namespace jcl::engine {

double DirectCompletions::seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - _opened).count();
}

void DirectCompletions::filter(protocol::Output& output) {
    if (output.wakeAt && (!_nextTick || *output.wakeAt < *_nextTick)) {
        _nextTick = output.wakeAt;
        _tickSet.notify_one();
    }
}

void DirectCompletions::runTimer() {
    Lock lock(_engine._mutex);
    while (!_engine._closed) {
        if (!_nextTick) {
            _tickSet.wait(lock);
        } else if (const double left = *_nextTick - seconds(); left > 0) {
            _tickSet.wait_for(lock, std::chrono::duration<double>(left));
        } else {
            _nextTick.reset();
            _engine.record(protocol::Tick());
        }
    }
}

std::vector<protocol::Completion> DirectCompletions::pass(protocol::Location location,
                                                          std::vector<protocol::Completion> completions) {
    if (const auto fatal = std::ranges::find(completions, true, &protocol::Completion::fatal);
        fatal != completions.end()) {
        _engine.lose(location.device(), fatal->error, true);
        _engine._dispatcher.link(location.device())->dismiss(fatal->error);
    }
    return completions;
}

void DirectCompletions::waitUntil(Lock& lock, const std::function<bool()>& ready, double limit) {
    if (!ready())
        _engine._progressed.wait_for(lock, std::chrono::duration<double>(limit), ready);
}

} // namespace jcl::engine
