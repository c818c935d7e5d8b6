#pragma once

#include <jcl/engine/CompletionSource.h>
#include <jcl/engine/Connections.h>
#include <jcl/engine/Dispatcher.h>
#include <jcl/engine/HostLink.h>
#include <jcl/engine/TaskHandle.h>
#include <jcl/plan/Planner.h>
#include <jcl/settings/Settings.h>
#include <jcl/system/Fork.h>
#include <jcl/system/TaskPool.h>
#include <transport/Ranks.h>

namespace jcl::engine {

class HistoryWriter;
class KernelReport;
class Reconnector;
class RankRounds;
class Tracer;

/// Writes the log of one grid, feeds it to the planner, and carries out the planner's output. Thread-safe.
///
/// Planning runs on the thread that brings the entry, the application's or a link's, so that no other thread has to
/// wake. In a replicated program every rank has an engine, with `RankRounds` as its source of completions.
class Engine {
public:
    /// Without `recovers`, a loss fails the tasks that it affects. Without `expectsWorkers`, nothing is kept for
    /// recovery until a worker joins. With `ranks`, the engine is one replica, and never recovers.
    Engine(const settings::Settings& settings, bool recovers, bool expectsWorkers, transport::Ranks* ranks = nullptr);
    /// The engine for this process, which is a replica if the program is replicated.
    static std::shared_ptr<Engine> make(const settings::Settings& settings, bool recovers, bool expectsWorkers);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    /// Waits for the unfinished tasks.
    ~Engine();

    /// Null unless the program is replicated.
    [[nodiscard]] RankRounds* rounds() const { return _rounds; }

    /// Adds the devices under the next ids. `joining` is called for each under the engine's lock, so that no command
    /// can name a device too early.
    using Joining = std::function<void(const Connections::Device&)>;
    void join(const Connections& connections, const Joining& joining = {});
    /// Waits briefly for the executors to connect to each other, so that the first jobs need no relay.
    void awaitPeers();

    /// The reconnector brings devices in until the grid closes.
    void setReconnector(std::unique_ptr<Reconnector> reconnector);
    [[nodiscard]] Reconnector& reconnector() {
        requireOwnProcess();
        return *_reconnector;
    }

    /// Whether this is a forked child, in which every call that needs the devices throws.
    [[nodiscard]] bool isInherited() const { return _fork.isInChild(); }

    static constexpr double forever = 1e9; ///< Seconds.

    /// What is known of a program on some devices once one of them has built `kernel`, or none will.
    struct Builds {
        std::shared_ptr<const protocol::Signature> signature; ///< Null if no device will build the kernel.
        plan::ProgramBuilds byDevice;                         ///< Set only if `signature` is null.
    };
    /// If all `devices` are lost and the grid recovers, adds the other members to them, or waits a while for one.
    Builds build(const std::shared_ptr<const protocol::ProgramSource>& source, const std::string& kernel,
                 std::vector<protocol::DeviceId>& devices);

    /// Waits until each of the devices has built the program, has failed to, or is lost.
    plan::ProgramBuilds buildOnAll(const std::shared_ptr<const protocol::ProgramSource>& source,
                                   const std::vector<protocol::DeviceId>& devices);

    /// Like `buildOnAll` for the present members, which alone are in the result, but returns as soon as one of the best
    /// has succeeded. If there are none, waits for one as long as a job would, and then returns an empty result.
    /// `lingers` then gives the others as long again.
    plan::ProgramBuilds buildOnBest(const std::shared_ptr<const protocol::ProgramSource>& source, bool lingers = false);

    /// Starts what `buildOnBest` waits for, and returns whether that has ended within `patience` seconds.
    bool tryBuildOnBest(const std::shared_ptr<const protocol::ProgramSource>& source, double patience);

    /// Waits up to `patience` seconds to learn the call's time.
    plan::SplitOutlook outlookOf(const std::shared_ptr<const protocol::KernelCall>& call, double patience = 0);
    plan::SplitOutlook outlookOf(protocol::ProgramId program);

    /// Whether the client's copy of a new buffer should be in shared memory.
    [[nodiscard]] bool sharesMemory() const { return _sharesMemory; }

    /// Whether a second member has ever joined.
    [[nodiscard]] bool hasSeveralMembers() const { return _hasSeveralMembers; }

    /// Whether no member has been on another machine.
    [[nodiscard]] bool isAllNear() const { return _isAllNear; }

    protocol::BufferId addBuffer(std::shared_ptr<std::byte> memory, std::uint64_t size, std::string fillPattern);
    void dropBuffer(protocol::BufferId buffer);

    /// Waits for a host access to the bytes, and calls `work` unless they are spoiled. Returns the failure, if any.
    protocol::FailurePointer access(protocol::BufferId buffer, protocol::Interval bytes,
                                    protocol::HostAccess::Kind kind, const std::function<void()>& work);

    /// Like `access`, but does not wait: any thread may call `work`, which must not throw or call the engine.
    std::shared_ptr<TaskHandle> accessLater(protocol::BufferId buffer, protocol::Interval bytes,
                                            protocol::HostAccess::Kind kind, std::function<void()> work);

    /// Gives the command its task, and starts it. Waits only while very many tasks are unfinished.
    using Command = std::variant<protocol::RunJob, protocol::FillBuffer, protocol::CopyBuffers, protocol::CopyBox>;
    std::shared_ptr<TaskHandle> run(Command command);

    /// Returns whether the task reaches the stage within `limit` seconds.
    bool await(TaskHandle& taskHandle, TaskHandle::Stage stage = TaskHandle::Stage::Ended, double limit = forever);

    /// Waits until `ready` holds, for at most `limit` seconds, and returns whether it does. Around the time when the
    /// devices should answer, this thread polls their links and plans what follows. Otherwise it calls
    /// `sleep(seconds)`, which must wait for the same condition, and return it.
    bool wait(const std::function<bool()>& ready, const std::function<bool(double)>& sleep, double limit = forever);

    /// While the returned lock is held, no other thread's command comes between this thread's commands.
    [[nodiscard]] std::unique_lock<std::recursive_mutex> keepTogether() {
        requireOwnProcess();
        return std::unique_lock(_order);
    }

    /// See `protocol::NarrowJob`. Not for a replicated program, whose ranks would not agree on the moment.
    void narrow(const TaskHandle& taskHandle, std::shared_ptr<const protocol::KernelCall> call);
    void cancel(const TaskHandle& taskHandle);
    [[nodiscard]] double progress(const TaskHandle& taskHandle);

    /// As the program ends: waits for the tasks so far, and then a while for what no task waits for, such as a build on
    /// a slow device.
    void drain();

    /// Sends what was held back for a batch.
    void hurry();

    /// For an engine that is never destroyed. See `HistoryWriter::save`.
    void saveHistory();

    [[nodiscard]] std::vector<plan::Member> members();
    [[nodiscard]] std::vector<protocol::DeviceId> present();
    /// Like `present`, but if there are no members and the grid recovers, waits for one as long as a job would.
    [[nodiscard]] std::vector<protocol::DeviceId> awaitPresent();

    /// Waits until the executors have tried to connect to each other, and returns the pairs that have failed.
    [[nodiscard]] std::vector<std::pair<protocol::DeviceId, protocol::DeviceId>> unreachablePairs();

    [[nodiscard]] bool recovers();
    [[nodiscard]] protocol::Recovery recovery();

    /// Why the device is lost. Empty if it is not.
    [[nodiscard]] std::string lossOf(protocol::DeviceId device);
    /// Since the grid opened. For a replica, as of its last round.
    [[nodiscard]] double seconds() const { return _source->seconds(); }

private:
    friend class DirectCompletions;
    friend RankRounds;
    using Lock = CompletionSource::Lock;

    std::shared_ptr<TaskHandle> newHandle();
    void record(protocol::LogEntry::Event event, bool urgent = false);
    void grantAccess(const protocol::Instruction& grant);
    void ended(protocol::Location location, std::vector<protocol::Completion> completions);
    void lose(protocol::DeviceId device, const std::string& reason, bool crashed);

    void dispatch(bool urgent);
    void passBrief(bool urgent);
    std::shared_ptr<TaskHandle> accessNow(protocol::BufferId buffer, protocol::Interval bytes,
                                          protocol::HostAccess::Kind kind, const std::function<void()>& work);
    void awaitBuild(Lock& lock, protocol::ProgramId program, const std::vector<protocol::DeviceId>& devices);
    void requireOwnProcess() const;
    /// Takes the lock for a call from the application. Throws in a forked child.
    [[nodiscard]] Lock enter();
    Link::Listener listenerFor(protocol::Location location);
    void awaitRoom(Lock& lock);
    void load(const std::shared_ptr<const protocol::ProgramSource>& source,
              const std::vector<protocol::DeviceId>& devices);
    std::shared_ptr<const plan::ProgramBuilds>
    ensureLoaded(const std::shared_ptr<const protocol::ProgramSource>& source,
                 const std::vector<protocol::DeviceId>& devices);
    bool holdsForReading(protocol::Instruction& instruction);
    void explain(const protocol::Outcome& outcome) const;
    void carryOut(double now, bool urgent);
    [[nodiscard]] bool isBuiltOnBest(const plan::ProgramBuilds& builds,
                                     const std::vector<protocol::DeviceId>& devices) const;
    bool findStandIns(std::vector<protocol::DeviceId>& devices, Lock& lock);

    const system::ForkDetector _fork;
    std::shared_ptr<const void> _gridContext;
    std::vector<std::shared_ptr<Link>> _links;
    std::recursive_mutex _order; // taken before `_mutex`
    const std::shared_ptr<SnapshotStore> _store;

    std::mutex _mutex;
    std::condition_variable _progressed;
    plan::Planner _planner;
    std::unique_ptr<Tracer> _tracer; // null unless a trace is asked for
    Dispatcher _dispatcher;
    protocol::PooledMap<protocol::TaskId, std::shared_ptr<TaskHandle>> _handles;
    std::vector<protocol::Completion> _endedAtOnce; // of work that the client did inline; not yet in the log
    std::vector<protocol::Instruction> _grants;     // whose bytes are here, but whose inputs may yet fail
    bool _closed = false;
    std::atomic<bool> _sharesMemory = false;
    std::atomic<bool> _isAllNear = true;
    std::atomic<bool> _hasSeveralMembers = false;
    HostLink _host;
    std::unique_ptr<Reconnector> _reconnector;
    protocol::TaskId _lastTask;
    protocol::BufferId _lastBuffer;
    const bool _explains;
    KernelReport* _report = nullptr;               // null unless one is asked for
    std::unique_ptr<HistoryWriter> _historyWriter; // null if the history is off
    RankRounds* _rounds = nullptr;                 // `_source`, in a replicated program
    std::unique_ptr<CompletionSource> _source;
    std::optional<system::TaskPool> _lateReader; // started on demand
};

} // namespace jcl::engine
