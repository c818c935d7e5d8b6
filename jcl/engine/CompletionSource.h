#pragma once

#include <jcl/protocol/Outcome.h>

#include <functional>
#include <mutex>

namespace jcl::engine {

/// The interface through which completions and time reach an engine's log: as they come (`DirectCompletions`), or in
/// rounds among ranks (`RankRounds`). Every function but `seconds` is called under the engine's lock.
class CompletionSource {
public:
    using Lock = std::unique_lock<std::mutex>;

    virtual ~CompletionSource() = default;

    /// The log's time, since the grid opened.
    [[nodiscard]] virtual double seconds() const = 0;

    /// Sees each entry before the planner does.
    virtual void entering(const protocol::LogEntry::Event& /*event*/) {}

    /// Sees the planner's output, and removes the instructions that this process does not run.
    virtual void filter(protocol::Output& output) = 0;

    /// Takes the completions of instructions that this process has run. Returns those that enter the log at once.
    virtual std::vector<protocol::Completion> pass(protocol::Location location,
                                                   std::vector<protocol::Completion> completions) = 0;

    /// Lets the log advance until `ready` holds, for at most so many seconds.
    virtual void waitUntil(Lock& lock, const std::function<bool()>& ready, double limit) = 0;

    /// Called after each command, and may hold the application back.
    virtual void keepUp(Lock& /*lock*/) {}
};

} // namespace jcl::engine
