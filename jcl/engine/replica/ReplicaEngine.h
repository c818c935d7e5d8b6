#pragma once

#include <jcl/engine/Engine.h>
#include <jcl/engine/replica/Replica.h>

namespace jcl::engine {

/// The engine that each rank of a replicated program has. Its log moves on only while the program is in one of its
/// calls, and all ranks must make the same.
class ReplicaEngine final : public Engine {
public:
    ReplicaEngine(const settings::Settings& settings, transport::Ranks& ranks, bool expectsWorkers);
    ~ReplicaEngine() override;

    /// Null if the engine is a central one.
    static ReplicaEngine* of(Engine* engine) { return dynamic_cast<ReplicaEngine*>(engine); }

    /// Takes news from all ranks until `ready` holds and the shortcuts have ended, or for so many seconds, but at least
    /// once. Returns whether it holds. `ready` may call the engine.
    bool runRoundsUntil(const std::function<bool()>& ready, double limit = forever);

    /// Returns false unless the command is a `plan::Shortcut`. That has no task.
    bool takeShortcut(const Command& command);

    void await(TaskHandle& taskHandle) override;
    [[nodiscard]] double seconds() const override { return _replica.seconds(); }

private:
    static constexpr double promptSeconds = 0.002; // for which a rank that waits holds back its first news

    void entering(const protocol::LogEntry::Event& event) override;
    void admit(plan::Output& output) override;
    void dispatch(bool urgent) override;
    /// Whether its bytes were sound shows in the outcome.
    void turnCame(protocol::Instruction turn) override { beginTurn(turn); }
    void hear(protocol::DeviceId device, std::vector<protocol::Completion> completions) override;

    void waitUntil(Lock& lock, const std::function<bool()>& ready, double limit) override {
        runRoundsUntil(lock, ready, promptSeconds, limit);
    }
    void awaitNews(Lock& lock) override { runRound(lock, 10 * promptSeconds); }
    void awaitLast(Lock& lock, const std::function<bool()>& ready) override;
    void keepUp(Lock& lock) override;
    void refresh(Lock& lock) override { runRound(lock, 0); }
    std::shared_ptr<TaskHandle> accessNow(protocol::BufferId buffer, protocol::Interval bytes,
                                          protocol::HostAccess::Kind kind, const std::function<void()>& turn) override {
        return accessLater(buffer, bytes, kind, turn);
    }

    void runRound(Lock& lock, double patience, bool halfway = false);
    bool runRoundsUntil(Lock& lock, const std::function<bool()>& ready, double leastPatience, double limit);

    Replica _replica;
    protocol::TaskId _submitted; // the last that the replica has been told of
    std::uint64_t _unseen = 0;   // commands since its last round
    std::size_t _fewRunning = 0; // of its own instructions, at which it goes to the next round
    bool _inRound = false;
    bool _stalled = false;
};

} // namespace jcl::engine
