#pragma once

#include <jcl/engine/Engine.h>

#include <chrono>
#include <thread>

namespace jcl::engine {

/// The source of completions in a program that is not replicated. Completions enter the log as they come, and a timer
/// adds the ticks that the planner asks for.
class DirectCompletions final : public CompletionSource {
public:
    explicit DirectCompletions(Engine& engine) : _engine(engine), _timer([this] { runTimer(); }) {}
    /// The engine must be closed by then.
    ~DirectCompletions() override { _tickSet.notify_one(); }

    [[nodiscard]] double seconds() const override;
    void filter(protocol::Output& output) override;
    std::vector<protocol::Completion> pass(protocol::Location location,
                                           std::vector<protocol::Completion> completions) override;
    void waitUntil(Lock& lock, const std::function<bool()>& ready, double limit) override;

private:
    void runTimer();

    Engine& _engine;
    const std::chrono::steady_clock::time_point _opened = std::chrono::steady_clock::now();
    std::optional<double> _nextTick;
    std::condition_variable _tickSet;
    std::jthread _timer;
};

} // namespace jcl::engine
