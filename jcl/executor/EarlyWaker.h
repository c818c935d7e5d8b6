#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <thread>

namespace jcl::executor {

/// Says again and again that a device is about to run dry, so that the threads which will carry that news are awake
/// for it. Waking a thread on an idle core can take 0.2 ms, and the news passes up to four. Thread-safe.
class EarlyWaker {
public:
    /// `announce` is called on a thread of its own.
    explicit EarlyWaker(std::function<void()> announce);
    EarlyWaker(const EarlyWaker&) = delete;
    EarlyWaker& operator=(const EarlyWaker&) = delete;
    ~EarlyWaker();

    /// The work should end in so many seconds. Work that is short or very long gains nothing, and is not announced.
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
