#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <thread>

namespace jcl::executor {

/// A thread that calls `announce` repeatedly just before a device's work should end, so that the threads which will
/// carry the completion are awake. There are up to four, and waking each can take 0.2 ms. Thread-safe.
class EarlyWaker {
public:
    /// `announce` is called on this object's thread.
    explicit EarlyWaker(std::function<void()> announce);
    EarlyWaker(const EarlyWaker&) = delete;
    EarlyWaker& operator=(const EarlyWaker&) = delete;
    ~EarlyWaker();

    /// The work should end in `seconds`. Very short or very long work gains nothing, and is not announced.
    void expect(double seconds);
    void cancel() { _until = 0; }

private:
    void run();

    const std::function<void()> _announce;
    std::mutex _mutex;
    std::condition_variable _changed;
    double _from = 0;
    std::atomic<double> _until = 0;
    bool _stopping = false;
    std::jthread _thread;
};

} // namespace jcl::executor
