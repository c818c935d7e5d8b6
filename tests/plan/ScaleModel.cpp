#include <tests/plan/ScaleModel.h>

#include <jcl/plan/Planner.h>

#include <bit>
#include <chrono>
#include <stdexcept>
#include <unordered_map>
#include <utility>

namespace jcl::plan {
namespace {

constexpr std::uint64_t rowBytes = 4096 * sizeof(float);
constexpr std::uint64_t rowsPerNode = 256;

// A fabric of 10 Gbit/s.
constexpr double latency = 20e-6;
constexpr double secondsPerByte = 1 / 1.25e9;
// What a device needs for any instruction.
constexpr double transferSeconds = 10e-6;
// A host's work outside the planner.
constexpr double eventSeconds = 5e-6;       // for an OpenCL command that gets an event
constexpr double checkSeconds = 1e-6;       // for one that is checked, hashed and dropped
constexpr double instructionSeconds = 1e-6; // to order and send one, and to take its completion
constexpr double messageSeconds = 8e-6;     // to or from an executor
constexpr double reportPeriod = 4e-3;       // of a busy executor

class ScaleRun {
public:
    explicit ScaleRun(const ScaleModel& model)
        : _model(model), _planner(model.replicated ? PlannerOptions::forRanks() : PlannerOptions{.linksAreFast = true}),
          _lanes(model.nodes), _madeUp(model.nodes), _heardAt(model.nodes) {
        _signature->name = "k";
        _signature->maxGroupSize = 256;
        _signature->parameters.assign(2, {.name = "", .typeName = "", .space = Parameter::Space::Global});
        _source->form = isStencil() ? _source->form : ProgramSource::Form::Built;
        for (std::uint64_t i = 0; i < model.nodes; ++i) {
            DeviceInfo info;
            info.type = DeviceType::Cpu;
            info.memoryBytes = info.maxAllocationBytes = std::uint64_t{1} << 40;
            info.maxGroupSize = 256;
            info.maxGroupExtent = {256, 256, 256};
            info.rank = model.replicated ? i : info.rank;
            apply(MemberJoined{info, 2 * latency, {.host = "", .ports = {1}}});
            _devices.push_back({i});
        }
        apply(LoadProgram{_source, _devices});
        const std::uint64_t size = isStencil() ? model.nodes * rowsPerNode * rowBytes : 4;
        for (std::uint64_t i = 1; i <= (isStencil() ? 2 : 2 * model.nodes); ++i) {
            apply(AddBuffer{{i}, nullptr, size, std::string(1, '\0')});
            if (!isStencil())
                give(CopyBuffers{{}, {{{i}, {0, size}, {i}, 0, DeviceId{(i - 1) / 2}, true}}});
        }
        finish();
    }

    void step() {
        ++_steps;
        auto call = std::make_shared<KernelCall>(KernelCall{_source, _signature, {}, {}, _devices, {}});
        if (isStencil()) {
            const std::uint64_t rows = _model.nodes * rowsPerNode;
            const AccessPattern own{.kind = AccessPattern::Kind::Slice, .stride = rowBytes};
            AccessPattern around = own;
            around.haloBefore = around.haloAfter = rowBytes;
            call->range = {2, {4096, rows, 1}, {}, {256, 1, 1}};
            call->arguments = {{.access = {{1 + (_steps % 2)}, rows * rowBytes, AccessMode::In, around}},
                               {.access = {{2 - (_steps % 2)}, rows * rowBytes, AccessMode::Overwrite, own}}};
            return give(RunJob{{}, call});
        }
        for (const DeviceId device : _devices) {
            const BufferId counter{(2 * device.value) + 1};
            const DeviceId next{(device.value + 1) % _model.nodes};
            call = std::make_shared<KernelCall>(KernelCall{_source, _signature, {}, {}, {device}, {}});
            call->arguments.assign(2, {.access = {counter, 4, AccessMode::InOut, {}}});
            enqueue(RunJob{{}, call});
            enqueue(CopyBuffers{{}, {{counter, {0, 4}, {(2 * next.value) + 2}, 0, next}}});
        }
    }

    void finish() {
        while (!_planner.idle() || _planner.hasUnplanned())
            hear();
        now = std::max(now, *std::ranges::max_element(_lanes));
    }

    double now = 0;
    double planning = 0;
    std::size_t instructions = 0;

private:
    [[nodiscard]] bool isStencil() const { return _model.program == ScaleModel::Program::Stencil; }

    void work(double seconds) {
        now += seconds;
        _stolen += _model.spareCores ? 0 : seconds / static_cast<double>(_model.replicated ? 1 : _model.nodes);
    }

    template <class Call> void timed(Call call) {
        const auto start = std::chrono::steady_clock::now();
        call();
        const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        planning += seconds;
        work(seconds);
    }

    /// As the OpenCL driver does. The first rank stands for all.
    template <class Command> void enqueue(const Command& command) {
        std::shared_ptr<const PlanCache::Plan> taken;
        if (_model.replicated)
            timed([&] { taken = _planner.planToRepeat(command); });
        const std::size_t steps =
            taken ? std::ranges::count(taken->instructions, Location(DeviceId()), &RecordedInstruction::location) : 0;
        const auto own = static_cast<double>(steps);
        work(taken ? checkSeconds + (own * instructionSeconds) : eventSeconds);
        if (!taken)
            return give(command);
        _lanes[0] = std::max(_lanes[0], now) + (own * transferSeconds) + _stolen - std::exchange(_madeUp[0], _stolen);
        instructions += steps;
    }

    template <class Command> void give(Command command) {
        command.task = {++_tasks};
        apply(std::move(command));
        while (_planner.hasUnplanned())
            hear();
    }

    void apply(LogEntry::Event event) {
        timed([&] { _planner.apply({now, std::move(event)}); });
        const Output output = std::exchange(_planner.output(), {});
        _alarm = output.wakeAt.value_or(_alarm);
        for (const Outcome& outcome : output.outcomes) {
            if (outcome.failure)
                throw std::runtime_error(outcome.failure->message);
        }
        instructions += output.instructions.size();
        std::set<Location> told;
        for (const Instruction& instruction : output.instructions) {
            if (!_model.replicated || instruction.location == DeviceId())
                work(instructionSeconds);
            if (!_model.replicated && told.insert(instruction.location).second)
                work(messageSeconds);
            start(instruction);
        }
    }

    /// All that it follows has been given out before it, so its end is known at once.
    void start(const Instruction& instruction) {
        double begin = now + (_model.replicated ? 0 : latency);
        const auto follow = [&](InstructionId id, double delay) {
            if (const auto found = _ends.find(id.value); found != _ends.end())
                begin = std::max(begin, found->second + delay);
        };
        for (const InstructionId id : instruction.after)
            follow(id, 0);
        Completion completion{instruction.id};
        double seconds = transferSeconds;
        const auto* launch = std::get_if<Launch>(&instruction.operation);
        if (const auto* receive = std::get_if<Receive>(&instruction.operation))
            follow(receive->send, latency + (secondsPerByte * static_cast<double>(receive->bytes.size())));
        else if (std::holds_alternative<Build>(instruction.operation))
            completion.signatures = {*_signature};
        else if (launch != nullptr && isStencil())
            seconds += _model.stencilSeconds * static_cast<double>(launch->steps.size()) / rowsPerNode;
        completion.seconds = launch != nullptr ? seconds : 0;

        const std::size_t device = instruction.location.device().value;
        if (launch != nullptr || (!isStencil() && !instruction.location.isClient())) {
            const double stolen = _stolen - std::exchange(_madeUp[device], _stolen);
            begin = std::max(begin, _lanes[device]) + stolen;
            _lanes[device] = begin + seconds;
        }
        _ends[instruction.id.value] = begin + seconds;
        _coming.emplace(begin + seconds, std::pair(instruction.location, std::move(completion)));
    }

    /// Waits for the next news, and takes all that has come by then.
    void hear() {
        if (_coming.empty() && _alarm <= now)
            throw std::logic_error("the plan is stuck");
        now = std::max(now, _coming.empty() ? _alarm : _coming.begin()->first + (_model.replicated ? 1e-3 : latency));
        InstructionsEnded news;
        for (const double until = now; !_coming.empty() && _coming.begin()->first <= until;) {
            auto [device, completion] = std::move(_coming.extract(_coming.begin()).mapped());
            if (!_model.replicated && !device.isClient() && now > _heardAt[device.device().value] + reportPeriod) {
                _heardAt[device.device().value] = now;
                work(messageSeconds);
            }
            _ends.erase(completion.id.value);
            news.completions.push_back(std::move(completion));
        }
        constexpr double completionBytes = 24;
        if (_model.replicated) // a round is two all-gathers
            work((2 * latency * std::bit_width(_model.nodes - 1)) +
                 (secondsPerByte * completionBytes * static_cast<double>(news.completions.size())));
        std::ranges::sort(news.completions, {}, &Completion::id);
        apply(std::move(news));
    }

    const ScaleModel _model;
    Planner _planner;
    const std::shared_ptr<ProgramSource> _source = std::make_shared<ProgramSource>();
    const std::shared_ptr<Signature> _signature = std::make_shared<Signature>();
    std::vector<DeviceId> _devices;
    std::vector<double> _lanes;  // when each device is free
    std::vector<double> _madeUp; // of `_stolen`, by each
    std::vector<double> _heardAt;
    std::unordered_map<std::uint64_t, double> _ends;
    std::multimap<double, std::pair<Location, Completion>> _coming;
    std::uint64_t _tasks = 0;
    std::uint64_t _steps = 0;
    double _stolen = 0; // by hosts from each device so far
    double _alarm = 0;
};

} // namespace

ScaleModel::Cost ScaleModel::run(std::size_t steps) const {
    ScaleRun run(*this);
    const auto take = [&](std::size_t count) {
        for (std::size_t i = 0; i < count; ++i)
            run.step();
        run.finish();
        return Cost{run.now, run.planning, static_cast<double>(run.instructions)};
    };
    take(4);
    const Cost before = take(steps / 2); // the shares settle
    const Cost after = take(steps);
    const auto count = static_cast<double>(steps);
    return {(after.step - before.step) / count, (after.planning - before.planning) / count,
            (after.instructions - before.instructions) / count};
}

} // namespace jcl::plan
