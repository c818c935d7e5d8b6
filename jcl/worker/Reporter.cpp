#include <jcl/worker/Reporter.h>

#include <jcl/Error.h>
#include <transport/Socket.h>

#include <utility>

namespace jcl::worker {

void Reporter::expect(std::size_t instructions, protocol::Epoch epoch) {
    constexpr std::size_t most = 1 << 20;
    const std::lock_guard lock(_mutex);
    if (instructions > most - _unfinished)
        throw Error("a client may have " + std::to_string(most) + " instructions queued");
    _unfinished += instructions;
    _epoch = epoch;
}

void Reporter::report(std::vector<protocol::Completion> completions) {
    constexpr std::size_t muchElse = 48;
    constexpr std::chrono::milliseconds moment{4};
    const std::lock_guard lock(_mutex);
    _unfinished -= std::min(_unfinished, completions.size());
    bool pressing = _unfinished < muchElse;
    std::size_t bytes = 0;
    for (protocol::Completion& completion : completions) {
        bytes += completion.data.size();
        pressing = pressing || !completion.error.empty() || !completion.data.empty();
        _held.push_back(std::move(completion));
        if (bytes > transport::Socket::maxBulkBytes) { // more might not fit a message
            flush();
            bytes = 0;
        }
    }
    if (pressing || _held.size() > _unfinished)
        return flush();
    if (std::exchange(_alarmSet, true))
        return;
    _reactor.postAfter(moment, [this] {
        const std::lock_guard flushing(_mutex);
        _alarmSet = false;
        flush();
    });
}

void Reporter::flush() {
    if (!_held.empty())
        _send({_epoch, std::exchange(_held, {})});
}

} // namespace jcl::worker
