#pragma once

#include <jcl/engine/HistoryFiles.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace jcl::engine {

/// Saves a grid's kernel timings on its own thread: every few seconds, on request, and on destruction. Thread-safe.
class HistoryWriter {
public:
    /// Returns the timings that have changed since the last call.
    using Source = std::function<std::vector<protocol::ProgramHistory>()>;

    HistoryWriter(const std::string& cache, Source source);

    [[nodiscard]] protocol::ProgramHistory loadHistory(protocol::ProgramId program) const;

    /// Waits at most a second, so that it is safe while the process exits, whatever locks are held.
    void save();

private:
    void run(const std::stop_token& stop);

    const HistoryFiles _files;
    const Source _source;
    std::mutex _mutex;
    std::condition_variable_any _changed;
    std::uint64_t _asked = 0;
    std::uint64_t _served = 0;
    std::jthread _thread;
};

} // namespace jcl::engine
