#pragma once

#include <jcl/plan/Planner.h>

#include <functional>
#include <random>
#include <set>

namespace jcl::plan {

/// Steps a planner against devices that exist only here. An instruction starts at any time that its dependencies
/// allow, and really moves or computes its bytes.
///
/// The one kernel takes `in` (a slice with a halo) and a written slice, one byte a step; see `compute`.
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
    };

    struct Job {
        BufferId from;
        BufferId to;
        Interval steps;
        AccessMode mode = AccessMode::InOut;
        std::uint64_t halo = 0;
        Balancing balancing = {};
        std::uint64_t group = 1;
    };

    using Bytes = std::vector<std::uint8_t>;

    /// Each instruction takes up to `jitter` times longer than it should.
    Simulator(std::vector<Device> all, unsigned seed, double jitter = 0);

    /// What the job makes of one byte. `at` gives a byte of the input, which has `size`.
    static std::uint8_t compute(const Job& job, std::uint64_t index, std::uint8_t old, std::uint64_t size,
                                const std::function<std::uint8_t(std::uint64_t)>& at);

    BufferId addBuffer(std::uint64_t size);
    TaskId submit(const Job& job, bool sharesOnly = false);
    /// These do not wait. A read leaves its bytes in `results`.
    TaskId read(BufferId buffer, Interval bytes, TouchBuffer::Kind kind = TouchBuffer::Kind::Read);
    TaskId write(BufferId buffer, std::uint64_t offset, Bytes bytes);
    void apply(LogEntry::Event event);

    /// Runs until the next instruction ends. Returns whether there was one.
    bool step();
    /// Throws if the task can never end.
    const Outcome& await(TaskId task);

    std::vector<Device> devices;
    std::function<double(std::uint64_t step)> difficulty = {};
    double now = 0;
    std::map<TaskId, Bytes> results;
    std::vector<LogEntry> log;
    std::vector<Instruction> given;
    std::map<WindowId, std::pair<Interval, Bytes>> windows;

private:
    void startReady();
    double secondsOf(const Instruction& instruction);
    Completion execute(const Instruction& instruction);
    void launch(const Launch& launch);
    std::uint8_t* at(WindowId window, Interval bytes);

    Planner _planner;
    std::mt19937 _random;
    const double _jitter;
    std::shared_ptr<const ProgramSource> _source = std::make_shared<ProgramSource>();
    std::shared_ptr<Signature> _signature = std::make_shared<Signature>();
    std::vector<std::shared_ptr<Bytes>> _buffers;
    std::vector<Job> _jobs;
    std::map<TaskId, std::function<void()>> _turns;
    std::map<TaskId, Outcome> _outcomes;
    TaskId _lastTask;

    std::list<Instruction> _waiting;
    std::set<InstructionId> _unfinished;
    std::set<InstructionId> _abandoned;
    std::multimap<double, std::pair<Instruction, double>> _running; // by end, with the duration
    std::map<std::pair<DeviceId, std::size_t>, double> _freeAt;     // for each kind of operation
    std::optional<double> _alarm;
};

} // namespace jcl::plan
