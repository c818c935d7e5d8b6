#include <jcl/worker/Reporter.h>

#include <jcl/Error.h>
#include <transport/Socket.h>

#include <utility>

namespace jcl::worker {

void Reporter::expect(std::size_t instructions) {
    constexpr std::size_t most = 1 << 20;
    const std::lock_guard lock(_mutex);
    if (instructions > most - _pending)
        throw Error("a client may have " + std::to_string(most) + " instructions queued");
    _pending += instructions;
}

bool Reporter::report(std::vector<protocol::Completion> completions) {
    constexpr std::size_t manyPending = 48;
    constexpr std::chrono::milliseconds delay{4};
    const std::lock_guard lock(_mutex);
    _pending -= std::min(_pending, completions.size());
    bool urgent = _pending < manyPending;
    std::size_t bytes = 0;
    for (protocol::Completion& completion : completions) {
        bytes += completion.data.size();
        urgent = urgent || !completion.error.empty() || !completion.data.empty();
        _held.push_back(std::move(completion));
        if (bytes > transport::Socket::maxBulkBytes) { // more might not fit a message
            flush();
            bytes = 0;
        }
    }
    if (urgent || _held.size() > _pending)
        flush();
    else if (!std::exchange(_flushScheduled, true))
        _reactor.postAfter(delay, [this] {
            const std::lock_guard flushing(_mutex);
            _flushScheduled = false;
            flush();
        });
    return _pending == 0;
}

void Reporter::flush() {
    if (!_held.empty())
        _send({std::exchange(_held, {})});
}

} // namespace jcl::worker
