#pragma once

#include <jcl/engine/Engine.h>

#include <thread>

namespace jcl::engine {

/// The engine of a program that runs once. News enters its log as it comes, by this machine's clock.
class CentralEngine final : public Engine {
public:
    /// With `recovers` false, a loss fails what it touches. Unless it `expectsWorkers`, it keeps nothing until one
    /// joins.
    CentralEngine(const settings::Settings& settings, bool recovers, bool expectsWorkers);
    ~CentralEngine() override;

    void await(TaskHandle& taskHandle) override;
    [[nodiscard]] double seconds() const override;

private:
    void admit(plan::Output& output) override;
    void dispatch(bool urgent) override;
    void turnCame(protocol::Instruction turn) override { _turns.push_back(std::move(turn)); }
    void hear(protocol::DeviceId device, std::vector<protocol::Completion> completions) override;
    void waitUntil(Lock& lock, const std::function<bool()>& ready, double limit) override;
    void awaitNews(Lock& lock) override { _progressed.wait(lock); }
    std::shared_ptr<TaskHandle> accessNow(protocol::BufferId buffer, protocol::Interval bytes,
                                          protocol::HostAccess::Kind kind, const std::function<void()>& turn) override;
    void soundAlarms();

    const std::chrono::steady_clock::time_point _opened = std::chrono::steady_clock::now();
    std::vector<protocol::Instruction> _turns; // whose bytes are here, but not yet known to be sound
    std::optional<double> _alarm;
    std::condition_variable _alarmSet;
    std::jthread _alarmClock;
};

} // namespace jcl::engine
