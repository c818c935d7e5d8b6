#pragma once

#include <jcl/engine/Engine.h>
#include <jcl/engine/replica/Replica.h>

namespace jcl::engine {

/// The source of completions in a replicated program. Completions enter the log only in rounds, while the program is in
/// a call that waits, so all ranks must make the same calls. `filter` keeps only this rank's instructions.
class RankRounds final : public CompletionSource {
public:
    RankRounds(Engine& engine, transport::Ranks& ranks, const settings::Settings& settings);

    /// Runs rounds until `ready` holds and the repeats have ended, or for `limit` seconds but at least one round.
    /// Returns whether `ready` holds. Must be called without the engine's lock, and calls `ready` without it.
    bool runRoundsUntil(const std::function<bool()>& ready, double limit = Engine::forever);

    /// Runs the command by an earlier one's plan, with no task. Returns false if the command must enter the log.
    bool repeat(const plan::PlanCache::Command& command);

    /// The program's last wait, which all ranks must reach together.
    void finish(Lock& lock, const std::function<bool()>& ready);

    [[nodiscard]] double seconds() const override { return _replica.seconds(); }
    void entering(const protocol::LogEntry::Event& event) override;
    void filter(protocol::Output& output) override;
    std::vector<protocol::Completion> pass(protocol::Location location,
                                           std::vector<protocol::Completion> completions) override;
    void waitUntil(Lock& lock, const std::function<bool()>& ready, double limit) override {
        runRoundsUntil(lock, ready, promptSeconds, limit);
    }
    void keepUp(Lock& lock) override;

private:
    static constexpr double promptSeconds = 0.002; // for which a rank that waits holds back its first round

    void runRound(Lock& lock, double patience, bool halfway = false);
    bool runRoundsUntil(Lock& lock, const std::function<bool()>& ready, double leastPatience, double limit);

    Engine& _engine;
    Replica _replica;
    protocol::TaskId _submitted; // the last task that the replica has been told of
    std::uint64_t _unseen = 0;   // commands since the last round
    std::size_t _fewRunning = 0; // the rank joins the round once only so many of its instructions run
    bool _inRound = false;
    bool _stalled = false;
};

} // namespace jcl::engine
