#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <stdexcept>

namespace jcl::test {

/// Hands values from other threads to the test.
template <class T> class Mailbox {
public:
    void put(T value) {
        const std::lock_guard lock(_mutex);
        _values.push_back(std::move(value));
        _arrived.notify_one();
    }

    /// Throws if nothing comes in a minute.
    T take() {
        std::unique_lock lock(_mutex);
        if (!_arrived.wait_for(lock, std::chrono::minutes(1), [this] { return !_values.empty(); }))
            throw std::runtime_error("nothing arrived");
        T value = std::move(_values.front());
        _values.pop_front();
        return value;
    }

    [[nodiscard]] bool empty() {
        const std::lock_guard lock(_mutex);
        return _values.empty();
    }

private:
    std::mutex _mutex;
    std::condition_variable _arrived;
    std::deque<T> _values;
};

} // namespace jcl::test
