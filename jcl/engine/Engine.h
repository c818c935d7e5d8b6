#pragma once

#include <jcl/engine/Connections.h>
#include <jcl/engine/Dispatcher.h>
#include <jcl/engine/HostLink.h>
#include <jcl/engine/Receipt.h>
#include <jcl/plan/Planner.h>
#include <jcl/settings/Settings.h>

#include <thread>

namespace jcl::engine {

class Historian;
class Keeper;
class Replica;
class Tracer;

/// Writes the log of one grid, feeds it to the planner, and carries out what comes of it. Thread-safe.
///
/// It plans on the thread that brings the news, the application's or a link's, so that no other has to wake.
class Engine {
public:
    /// With `recovers` false, a loss fails what it touches. Unless it `expectsWorkers`, it keeps nothing until one
    /// joins.
    Engine(const settings::Settings& settings, bool recovers, bool expectsWorkers);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    /// Waits for the unfinished tasks.
    ~Engine();

    /// The devices take the next ids. Waits briefly for the executors to meet, so that the first jobs need no relay.
    /// `joining` is told of each under the engine's lock, so that no command can name a device too early.
    using Joining = std::function<void(const protocol::DeviceInfo&)>;
    void join(const Connections& connections, const Joining& joining = {});

    /// Has the keeper bring devices in until the grid closes.
    void employ(std::unique_ptr<Keeper> keeper);
    [[nodiscard]] Keeper& keeper() { return *_keeper; }

    static constexpr double forever = 1e9; ///< Seconds.

    /// Whether it is one of those that the ranks of a replicated program have. Its log then moves on only while the
    /// program is in one of its calls, and all ranks must make the same.
    [[nodiscard]] bool isReplica() const { return _replica != nullptr; }
    /// For a replica: takes news from all ranks until `ready` holds and the shortcuts have ended, or for so many
    /// seconds, but at least once. Returns whether it holds. `ready` may call the engine.
    bool conferUntil(const std::function<bool()>& ready, double limit = forever);

    /// What is known of a program on some devices once one of them has built `kernel`, or none will.
    struct Builds {
        std::shared_ptr<const protocol::Signature> signature; ///< Null if none will.
        plan::ProgramBuilds byDevice;                         ///< Given only then.
    };
    /// If all the devices are lost and the grid recovers, it adds those that stand in, and waits a while for some.
    Builds build(const std::shared_ptr<const protocol::ProgramSource>& source, const std::string& kernel,
                 std::vector<protocol::DeviceId>& devices);

    /// Waits until each of the devices has built it, has failed to, or is lost.
    plan::ProgramBuilds buildOnAll(const std::shared_ptr<const protocol::ProgramSource>& source,
                                   const std::vector<protocol::DeviceId>& devices);

    /// The same on the devices that are present, and those alone are in the result. It is empty if there are none,
    /// after as long a wait for one as a job's.
    plan::ProgramBuilds buildOnPresent(const std::shared_ptr<const protocol::ProgramSource>& source);

    protocol::BufferId addBuffer(std::shared_ptr<std::byte> memory, std::uint64_t size, std::string filling);
    void dropBuffer(protocol::BufferId buffer);

    /// Waits for the application's turn at the bytes, and calls `turn` unless they are spoiled. Returns the failure.
    plan::FailurePointer touch(protocol::BufferId buffer, protocol::Interval bytes, protocol::TouchBuffer::Kind kind,
                               const std::function<void()>& turn);

    /// The same without waiting: another thread calls `turn`, which must not throw, or call the engine.
    std::shared_ptr<Receipt> touchLater(protocol::BufferId buffer, protocol::Interval bytes,
                                        protocol::TouchBuffer::Kind kind, std::function<void()> turn);

    /// Gives the command its task, and starts it. Waits only while very many tasks are unfinished.
    using Command = std::variant<protocol::RunJob, protocol::FillBuffer, protocol::CopyBuffers, protocol::CopyBox>;
    std::shared_ptr<Receipt> run(Command command);

    /// Returns false unless it is a replica, and the command is a `plan::Shortcut`. That has no task.
    bool takeShortcut(const Command& command);

    /// Returns whether the task has ended within so many seconds.
    bool await(Receipt& receipt, double limit = forever);

    /// While it is held, no other thread's command comes between this thread's.
    [[nodiscard]] std::unique_lock<std::recursive_mutex> keepTogether() { return std::unique_lock(_order); }

    void cancel(const Receipt& receipt);
    [[nodiscard]] double progress(const Receipt& receipt);

    /// As the program ends: waits for the tasks so far, and then a while for what no task waits for, such as a build on
    /// a slow device.
    void drain();

    /// Sends what was held back for a batch, since somebody is about to wait.
    void hurry();

    /// For an engine that is never destroyed. See `Historian::save`.
    void saveHistory();

    [[nodiscard]] std::vector<plan::Member> members();
    [[nodiscard]] std::vector<protocol::DeviceId> present();

    /// Waits until the executors have tried to meet, and returns the pairs that have failed to.
    [[nodiscard]] std::vector<std::pair<protocol::DeviceId, protocol::DeviceId>> strangers();

    [[nodiscard]] bool recovers();
    [[nodiscard]] plan::Recovery recovery();

    /// Why the device is lost. Empty if it is not.
    [[nodiscard]] std::string lossOf(protocol::DeviceId device);
    /// Since the grid opened. For a replica, as of its last round.
    [[nodiscard]] double seconds() const;

private:
    Link::Listener listenerFor(protocol::DeviceId device);
    std::shared_ptr<Receipt> newReceipt();
    std::shared_ptr<Receipt> touchHere(protocol::BufferId buffer, protocol::Interval bytes,
                                       protocol::TouchBuffer::Kind kind, const std::function<void()>& turn);
    void awaitRoom(std::unique_lock<std::mutex>& lock);
    void record(protocol::LogEntry::Event event, bool urgent = false);
    void load(const std::shared_ptr<const protocol::ProgramSource>& source,
              const std::vector<protocol::DeviceId>& devices);
    void awaitBuild(std::unique_lock<std::mutex>& lock);
    void explain(const plan::Outcome& outcome) const;
    void carryOut(double now, bool urgent);
    void dispatch(bool urgent);
    void waitUntil(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready, double limit = forever);
    void beginTurn(const protocol::Instruction& turn);
    void ended(protocol::DeviceId device, std::vector<protocol::Completion> completions);
    void lose(protocol::DeviceId device, const std::string& reason, bool crashed);
    bool findStandIns(std::vector<protocol::DeviceId>& devices, std::unique_lock<std::mutex>& lock);
    void soundAlarms();

    // Only for a replica.
    static constexpr double promptSeconds = 0.002; // for which a rank that waits holds back its first news
    void confer(std::unique_lock<std::mutex>& lock, double patience, bool halfway = false);
    bool conferUntil(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready, double leastPatience,
                     double limit);
    void keepUp(std::unique_lock<std::mutex>& lock);

    const std::chrono::steady_clock::time_point _opened = std::chrono::steady_clock::now();
    std::shared_ptr<const void> _ground;
    std::vector<std::shared_ptr<Link>> _links;

    std::recursive_mutex _order; // taken before `_mutex`
    std::mutex _mutex;
    std::condition_variable _progressed;
    std::condition_variable _alarmSet;
    const std::shared_ptr<Store> _store;
    plan::Planner _planner;
    std::unique_ptr<Replica> _replica;
    std::uint64_t _unseen = 0;   // commands since its last round
    std::size_t _fewRunning = 0; // of its own instructions, at which it goes to the next round
    bool _conferring = false;
    bool _stalled = false;
    std::unique_ptr<Tracer> _tracer; // null unless a trace is asked for
    HostLink _host;
    Dispatcher _dispatcher;
    std::unique_ptr<Keeper> _keeper;
    std::map<protocol::TaskId, std::shared_ptr<Receipt>> _receipts;
    std::vector<protocol::Instruction> _turns; // whose bytes are here, but not yet known to be sound
    std::vector<protocol::Completion> _taken;  // what was over at once, and is not yet in the log
    protocol::TaskId _lastTask;
    protocol::BufferId _lastBuffer;
    std::optional<double> _alarm;
    const bool _explains;
    bool _closed = false;
    std::unique_ptr<Historian> _historian; // null if the history is off
    std::jthread _alarmClock;
};

} // namespace jcl::engine
