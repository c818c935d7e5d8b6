#pragma once

#include <jcl/plan/Planner.h>
#include <tests/plan/SimulatedMemory.h>

#include <functional>
#include <random>
#include <set>

namespace jcl::plan {

/// Steps a planner against devices that exist only here. An instruction starts at any time that its dependencies
/// allow, and each device's reports take their own time to reach the planner.
class Simulator {
public:
    struct Device {
        double secondsPerStep = 1e-6;
        double bytesPerSecond = 1e9;
        double roundTrip = 1e-4;
        std::uint64_t memory = 1 << 30;
        bool inPlace = false;
        bool refusesMemory = false;
        DeviceType type = DeviceType::Other;
        bool hasPeers = true; ///< Unless it works in place.
        bool takesCalls = true;
        bool sparseWindows = false;
        std::uint64_t computeUnits = 1;
        double secondsPerLaunch = 1e-5;
        const char* worker = "";
        double longestChunk = 0;
        bool stages = false;   ///< Its transfers take turns, and one that is cut off leaves a part of its bytes.
        bool isRemote = false; ///< It is on a machine of its own, and not on the client's.
        std::uint64_t hostCores = 0;
        const char* model = nullptr; ///< Its name. By default it is the only one of its kind.
    };

    /// See `test::ModelJob`.
    struct Job {
        BufferId from;
        BufferId to;
        Interval steps;
        AccessMode mode = AccessMode::InOut;
        std::uint64_t halo = 0;
        Balancing balancing = {};
        std::uint64_t group = 1;
        test::ModelJob::Shape shape = {};
        enum class Vice : std::uint8_t { None, Crashes, NeverEnds } vice = {};
        double limitSeconds = 0;
        bool whole = false;          ///< Its kernel cannot be split.
        bool orderDependent = false; ///< The planner is told that it would not repeat its results. See `finalRuns`.
        bool merges = false;         ///< The planner is told that its parts need merging, which is not simulated.
        std::optional<double> footprintsAfter = {}; ///< If set, it starts without them, and gets them so much later.
    };

    using Bytes = SimulatedMemory::Bytes;

    /// Each instruction takes up to `jitter` times longer than it should.
    Simulator(std::vector<Device> all, unsigned seed, double jitter = 0, bool recovers = false,
              bool checkpointsAreCostly = false);

    Simulator(const Simulator&) = delete;
    Simulator& operator=(const Simulator&) = delete;
    virtual ~Simulator() = default;

    static PlannerOptions safeguards(bool recovers);

    DeviceId join(const Device& device);
    /// Cuts it off at once. It goes on for a while, unheard, and the planner learns of it after `delay`.
    void kill(DeviceId device, double delay, bool crashes = false);
    /// The client hears nothing for so long, and the devices go on.
    void suspend(double seconds);
    [[nodiscard]] bool isUp(DeviceId device) const { return !_dead.contains(device); }
    [[nodiscard]] const Recovery& recovery() const { return _planner.recovery(); }
    /// The application's own memory.
    [[nodiscard]] Bytes& memoryOf(BufferId buffer) { return *_buffers[buffer.value - 1]; }

    BufferId addBuffer(std::uint64_t size);

    /// None of these waits. A read leaves its bytes in `results`.
    TaskId submit(const Job& job, bool sharesOnly = false);
    TaskId reduce(BufferId from, Interval elements, BufferId object, const Balancing& balancing = {});
    TaskId read(BufferId buffer, Interval bytes, HostAccess::Kind kind = HostAccess::Kind::Read);
    TaskId write(BufferId buffer, std::uint64_t offset, Bytes bytes);
    TaskId fill(BufferId buffer, Interval bytes, const Bytes& pattern);
    TaskId copy(std::vector<CopyBuffers::Piece> pieces);
    void apply(LogEntry::Event event);

    /// Lets time pass, and all happen that is due until then.
    void runUntil(double time);

    /// Runs until the next thing happens. Returns whether anything did.
    bool step();
    /// Whether anything but an alarm is to come.
    [[nodiscard]] bool busy() const { return !_future.empty(); }
    void settle();
    [[nodiscard]] bool hasEnded(TaskId task) const { return _outcomes.contains(task); }
    /// Throws if the task can never end.
    const Outcome& await(TaskId task);

    [[nodiscard]] const DeviceStats& totalOf(std::size_t device) const { return _planner.members()[{device}].total; }

    [[nodiscard]] std::vector<ProgramHistory> takeLearnt() { return _planner.takeLearnt(); }

    [[nodiscard]] SplitOutlook outlookOf(const Job& job) { return _planner.outlookOf(onAllDevices(callOf(job))); }

    /// The windows that the planner keeps for itself.
    [[nodiscard]] std::size_t spareWindows() const { return _planner.spares().windows(); }

    std::vector<Device> devices;
    std::function<double(std::uint64_t step)> difficulty = {};
    std::set<BufferId> privateBuffers; ///< Those in which not even a device that is `inPlace` can work.
    double now = 0;
    std::vector<DeviceId> crashed;
    std::map<TaskId, Bytes> results;
    std::map<TaskId, double> endedAt;
    std::vector<LogEntry> log;
    std::vector<Instruction> given;
    SimulatedMemory memory;

    /// For each order-dependent job, by its place among those submitted: the rollbacks before its last launch.
    using Runs = std::map<std::size_t, std::uint64_t>;
    Runs lastRuns;
    /// The `lastRuns` of an earlier play of the same commands. Any other run of those jobs then gives other results.
    Runs finalRuns;

protected:
    /// With no devices yet.
    Simulator(PlannerOptions options, unsigned seed, double jitter);

    virtual double secondsOf(const Instruction& instruction);
    /// When an instruction ends that could start at `arrival`, if it takes turns with others.
    virtual double reserve(const Instruction& instruction, double arrival, double seconds);
    virtual Completion execute(const Instruction& instruction);

    /// Of a kernel whose work-items may write anywhere in a buffer of that size, so that its parts need merging.
    static AccessPattern scattering(std::uint64_t steps, std::uint64_t size);

    TaskId newTask() { return {++_lastTask.value}; }
    double jittered(double seconds) { return seconds * std::uniform_real_distribution(1.0, 1 + _jitter)(_random); }
    [[nodiscard]] bool isAbandoned(InstructionId id) const { return _abandoned.contains(id); }

    bool keepsLog = true; ///< In `log` and `given`.

private:
    KernelCall callOf(const Job& job);

    struct Pending {
        Instruction instruction;
        std::size_t awaited = 0;
        std::uint64_t rollbacks = 0; // before it was given out
        bool ended = false;
        std::vector<InstructionId> onEnd = {};    // on its own device, or its partner
        std::vector<InstructionId> onReport = {}; // the client holds these back
    };

    struct Submitted {
        test::ModelJob model;
        std::uint64_t size; // of its buffers
        Job::Vice vice;
        bool orderDependent;
    };

    /// Its place in `_jobs`, if it launches a model job.
    static std::optional<std::size_t> jobOf(const Instruction& instruction);
    [[nodiscard]] Job::Vice viceOf(const Instruction& instruction) const;
    void report(const Completion& completion);
    [[nodiscard]] std::shared_ptr<const KernelCall> onAllDevices(KernelCall call) const;
    TaskId run(KernelCall call, bool sharesOnly);
    void admit(const Instruction& instruction);
    void satisfy(InstructionId id);
    void start(const Instruction& instruction);
    void end(InstructionId id, double seconds);

    Planner _planner;
    std::mt19937 _random;
    const double _jitter;
    std::shared_ptr<const ProgramSource> _source = std::make_shared<ProgramSource>();
    std::shared_ptr<Signature> _signature = std::make_shared<Signature>();
    std::vector<std::shared_ptr<Bytes>> _buffers;
    std::vector<Submitted> _jobs;
    std::map<TaskId, std::function<void()>> _turns; // that have not been taken
    std::map<TaskId, Outcome> _outcomes;
    TaskId _lastTask;

    std::map<InstructionId, Pending> _pending; // until they are reported
    std::set<InstructionId> _unsettled;        // turns that are otherwise ready
    std::set<InstructionId> _abandoned;
    std::map<DeviceId, double> _dead; // with the time at which the planner learns of it
    std::multimap<DeviceId, InstructionId> _endless;
    std::set<std::pair<Location, DeviceId>> _left;
    std::multimap<double, std::function<void()>> _future;
    std::map<std::pair<Location, std::size_t>, double> _freeAt; // for each kind of operation
    std::map<Location, double> _reportedAt;
    std::optional<double> _alarm;
    double _suspendedUntil = 0;
};

} // namespace jcl::plan
