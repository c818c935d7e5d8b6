#include <jcl/engine/HistoryWriter.h>

#include <ctime>

namespace jcl::engine {

HistoryWriter::HistoryWriter(const std::string& cache, Source source)
    : _files(cache), _source(std::move(source)), _thread([this](const std::stop_token& stop) { run(stop); }) {}

protocol::ProgramHistory HistoryWriter::loadHistory(protocol::ProgramId program) const {
    return _files.load(program, std::time(nullptr));
}

void HistoryWriter::save() {
    std::unique_lock lock(_mutex);
    const std::uint64_t ticket = ++_asked;
    _changed.notify_all();
    _changed.wait_for(lock, std::chrono::seconds(1), [&] { return _served >= ticket; });
}

void HistoryWriter::run(const std::stop_token& stop) {
    std::unique_lock lock(_mutex);
    for (bool last = false; !last;) {
        _changed.wait_for(lock, stop, std::chrono::seconds(5), [this] { return _asked > _served; });
        last = stop.stop_requested();
        const std::uint64_t asked = _asked;
        lock.unlock();
        for (const protocol::ProgramHistory& past : _source())
            _files.merge(past, std::time(nullptr));
        lock.lock();
        _served = asked;
        _changed.notify_all();
    }
}

} // namespace jcl::engine
