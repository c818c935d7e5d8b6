#include <tests/plan/LoopPrograms.h>

#include <jcl/protocol/Bytes.h>
#include <tests/plan/Simulator.h>

#include <fmt/core.h>

#include <numeric>

namespace jcl::plan {
namespace {

using KernelKind = LoopProgram::Kernel::Kind;

constexpr std::uint64_t loopSteps = 1 << 14;
constexpr std::size_t loopBuffers = 3;

/// Stands for memory that nothing touches.
std::shared_ptr<std::byte> untouchedMemory() {
    alignas(4096) static std::byte first{};
    return {std::shared_ptr<void>(), &first};
}

Signature signatureOf(std::string name) {
    Signature signature;
    signature.name = std::move(name);
    signature.maxGroupSize = 256;
    return signature;
}

/// Any but the first shares by speed among all devices, and runs other kernels on the first device.
enum class Splitting : std::uint8_t { Adaptive, AllKernels, LongestKernel };

class LoopSimulator final : public Simulator {
public:
    LoopSimulator(const LoopProgram& program, const std::vector<std::size_t>& members, const Tuning& tuning)
        : Simulator({.recovers = true, .allocate = [](std::uint64_t) { return untouchedMemory(); }, .tuning = tuning},
                    1, 0.04),
          _program(program) {
        keepsLog = false;
        for (const std::size_t index : members) {
            const LoopProgram::Device& device = program.devices[index];
            _cardRate = std::max(_cardRate, device.isRemote ? device.bytesPerSecond : 0);
            join({.secondsPerStep = device.slowness,
                  .bytesPerSecond = device.bytesPerSecond > 0 ? device.bytesPerSecond : 10e9,
                  .roundTrip = device.isRemote ? 200e-6 : 20e-6,
                  .memory = std::uint64_t{16} << 30,
                  .inPlace = device.bytesPerSecond == 0,
                  .type = DeviceType::Cpu,
                  .computeUnits = device.computeUnits,
                  .isRemote = device.isRemote,
                  .hostCores = program.interference > 1 ? device.computeUnits : 0,
                  .model = program.areAlike ? "the model" : nullptr});
        }
        for (const LoopProgram::Kernel& kernel : program.kernels) {
            Signature signature = signatureOf(fmt::format("k{}", _signatures.size()));
            signature.parameters.resize(2);
            signature.splitObstacle = kernel.kind == KernelKind::Serial ? "it is meant not to" : "";
            _signatures.push_back(std::make_shared<const Signature>(signature));
        }
    }

    double play(Splitting splitting = Splitting::Adaptive) {
        const Interval all{0, _program.bufferBytes};
        std::vector<DeviceId> everyone(devices.size());
        for (std::size_t i = 0; i < everyone.size(); ++i)
            everyone[i] = {i};
        apply(LoadProgram{_loopSource, everyone});
        runUntil(now + _program.buildSeconds + 0.001);
        const double start = now;
        for (BufferId buffer{1}; buffer.value <= loopBuffers; ++buffer.value) {
            apply(AddBuffer{buffer, untouchedMemory(), all.end, std::string(1, 0), true});
            await(access(buffer, all, HostAccess::Kind::Write));
        }
        const BufferId result{_program.kernels.back().to + 1};
        TaskId last;
        for (std::size_t round = 1; round <= _program.rounds; ++round) {
            for (std::size_t kernel = 0; kernel < _program.kernels.size(); ++kernel)
                apply(RunJob{last = newTask(), callOf(kernel, round, everyone, splitting)});
            if (_program.readEvery != 0 && round % _program.readEvery == 0)
                await(access(result, {0, _program.readBytes}, HostAccess::Kind::Read));
        }
        if (_program.finishes)
            await(last);
        for (BufferId buffer{1}; buffer.value <= loopBuffers; ++buffer.value) {
            if (const FailurePointer failure = await(access(buffer, all, HostAccess::Kind::Read)).failure)
                throw std::runtime_error(failure->message);
        }
        return now - start;
    }

private:
    TaskId access(BufferId buffer, Interval bytes, HostAccess::Kind kind) {
        const TaskId task = newTask();
        apply(HostAccess{task, buffer, bytes, kind});
        return task;
    }

    [[nodiscard]] std::shared_ptr<KernelCall> callOf(std::size_t index, std::size_t round,
                                                     const std::vector<DeviceId>& everyone, Splitting splitting) const {
        const LoopProgram::Kernel& kernel = _program.kernels[index];
        const std::uint64_t size = _program.bufferBytes;
        const AccessPattern slice{.kind = AccessPattern::Kind::Slice, .stride = size / loopSteps};
        BufferAccess from{{kernel.from + 1}, size, AccessMode::In, slice};
        BufferAccess to{
            {kernel.to + 1}, size, kernel.kind == KernelKind::Stencil ? AccessMode::Out : AccessMode::InOut, slice};
        if (kernel.kind == KernelKind::Stencil)
            from.pattern.haloBefore = from.pattern.haloAfter = size / 1024;
        if (kernel.kind == KernelKind::AllPairs || kernel.kind == KernelKind::Serial)
            from.pattern = {};
        if (kernel.kind == KernelKind::Serial)
            to.pattern = {};
        if (kernel.kind == KernelKind::Scatter)
            to.pattern = scattering(loopSteps, size);
        const std::uint64_t groups =
            (loopSteps / 16) - (_program.shrinks ? loopSteps / 16 * (round - 1) / _program.rounds : 0);
        KernelCall call{_loopSource,
                        _signatures[index],
                        {1, {16 * groups, 1, 1}, {}, {16, 1, 1}},
                        {{.access = from}, {.access = to}},
                        everyone,
                        {}};
        call.anyDevice = splitting == Splitting::Adaptive;
        if (call.anyDevice)
            return std::make_shared<KernelCall>(std::move(call));
        const auto isLonger = [&](const LoopProgram::Kernel& other) {
            return other.kind != KernelKind::Serial && other.seconds > kernel.seconds;
        };
        if (kernel.kind == KernelKind::Serial ||
            (splitting == Splitting::LongestKernel && std::ranges::any_of(_program.kernels, isLonger)))
            call.devices.resize(1);
        call.balancing.kind = Balancing::Kind::Proportional;
        for (const DeviceId device : call.devices)
            call.balancing.speeds.push_back(1 / devices[device.value].secondsPerStep);
        return std::make_shared<KernelCall>(std::move(call));
    }

    double secondsOf(const Instruction& instruction) override {
        constexpr double copyRate = 10e9;
        if (const auto* copy = std::get_if<Copy>(&instruction.operation))
            return static_cast<double>(copy->bytes.size()) / copyRate;
        if (const auto* build = std::get_if<Build>(&instruction.operation))
            return build->source == _loopSource ? _program.buildSeconds : 0.005;
        const auto* launch = std::get_if<Launch>(&instruction.operation);
        if (launch == nullptr || isAbandoned(instruction.id))
            return Simulator::secondsOf(instruction);
        if (launch->program != _loopSource->id)
            return launch->expectedSeconds;
        const Device& device = devices[instruction.location.device().value];
        const double share = static_cast<double>(launch->steps.size()) / loopSteps;
        const bool isDisturbed =
            device.inPlace && now > _program.disturbance.first && now < _program.disturbance.second;
        const bool isCold = share > 0.3 && _warm.insert(instruction.location).second;
        const double slowness = device.secondsPerStep * (share < 1 ? _program.interference : 1) * (isDisturbed ? 3 : 1);
        return jittered((isCold ? _program.secondsToWarmUp : 0) + device.secondsPerLaunch +
                        (share * _program.kernels[launch->kernel].seconds * slowness));
    }

    /// A large transfer takes turns with others on the network cards at both its ends.
    double reserve(const Instruction& instruction, double arrival, double seconds) override {
        const Instruction::Operation& operation = instruction.operation;
        Location from = instruction.location;
        Location to = instruction.location;
        std::uint64_t bytes = 0;
        if (const auto* upload = std::get_if<Upload>(&operation))
            std::tie(from, bytes) = std::pair(Location::client(), upload->bytes.size());
        if (const auto* download = std::get_if<Download>(&operation))
            std::tie(to, bytes) = std::pair(Location::client(), download->bytes.size());
        if (const auto* send = std::get_if<Send>(&operation))
            std::tie(to, bytes) = std::pair(send->peer, send->bytes.size());
        const auto machineOf = [this](Location end) {
            return end.isClient() || !devices[end.device().value].isRemote ? Location::client() : end;
        };
        if (machineOf(from) == machineOf(to))
            return Simulator::reserve(instruction, arrival, seconds);
        double end = arrival;
        for (const auto& [machine, enters] : {std::pair(machineOf(from), false), {machineOf(to), true}}) {
            const double rate = machine.isClient() ? _cardRate : devices[machine.device().value].bytesPerSecond;
            double& freeAt = _cards[{machine, enters}];
            const double begin = bytes > maxInlineBytes ? std::max(freeAt, arrival) : arrival;
            freeAt = std::max(freeAt, begin) + (static_cast<double>(bytes) / rate);
            end = std::max(end, begin + (static_cast<double>(bytes) / rate));
        }
        return end;
    }

    Completion execute(const Instruction& instruction) override {
        Completion completion{instruction.id};
        if (const auto* build = std::get_if<Build>(&instruction.operation)) {
            for (const auto& signature : build->source == _loopSource ? _signatures : decltype(_signatures)())
                completion.signatures.push_back(*signature);
            for (const char* name : {"jcl_count_changes", "jcl_pack_changes", "jcl_apply_changes"})
                completion.signatures.push_back(signatureOf(name));
        }
        if (const auto* peek = std::get_if<Peek>(&instruction.operation)) { // each device changes a part of every block
            const auto elements = static_cast<std::uint32_t>(_program.bufferBytes / 4 / 256 / devices.size());
            while (completion.answer.size() < peek->bytes.size())
                completion.answer += protocol::packed(std::array{elements, (elements / 16) + 1});
        }
        return completion;
    }

    const LoopProgram& _program;
    const std::shared_ptr<const ProgramSource> _loopSource = std::make_shared<ProgramSource>();
    std::vector<std::shared_ptr<const Signature>> _signatures;
    std::set<Location> _warm;
    double _cardRate = 0; // of the client
    std::map<std::pair<Location, bool>, double> _cards;
};

std::vector<std::size_t> allDevicesOf(const LoopProgram& program) {
    std::vector<std::size_t> all(program.devices.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
}

} // namespace

LoopProgram LoopProgram::ofSeed(unsigned seed) {
    std::mt19937 random(seed);
    const auto between = [&](double least, double most) {
        return least * std::pow(most / least, std::uniform_real_distribution()(random));
    };
    LoopProgram program;
    const double spread = between(1, 100);
    program.devices.resize(2 + (random() % 4));
    for (Device& device : program.devices) {
        constexpr std::array rates{0.0, 10e9, 10e9 / 8, 1e9 / 8, 1e9 / 8, 100e6 / 8};
        const std::size_t link = random() % rates.size();
        device = {between(1, spread), rates.at(link), link >= 2, 0};
    }
    const double fastest = std::ranges::min(program.devices, {}, &Device::slowness).slowness;
    for (Device& device : program.devices) {
        device.slowness /= fastest;
        device.computeUnits = static_cast<std::uint64_t>(std::ceil(between(0.7, 1.4) * 64 / device.slowness));
    }
    double roundSeconds = 0;
    program.kernels.resize(1 + (random() % 4));
    for (std::size_t i = 0; i < program.kernels.size(); ++i) {
        const std::size_t to = i + 1 == program.kernels.size() && i > 0 ? 0 : 1 + (i % 2);
        program.kernels[i] = {static_cast<KernelKind>(random() % 5), between(100e-6, 0.05),
                              i > 0 ? program.kernels[i - 1].to : 0, to};
        roundSeconds += program.kernels[i].seconds;
    }
    program.bufferBytes = std::uint64_t{64 << 10} << (random() % 10);
    program.rounds = std::min<std::size_t>(static_cast<std::size_t>(between(1, 4) / roundSeconds) + 1, 500);
    program.readEvery = std::array{0, 1, 1, 10}.at(random() % 4);
    program.readBytes = random() % 3 == 0 ? program.bufferBytes : 4;
    return program;
}

std::string LoopProgram::text() const {
    constexpr std::array kinds{"map", "stencil", "all pairs", "scatter", "serial"};
    std::string all =
        fmt::format("{} rounds on {} KiB, reading {} bytes every {}:", rounds, bufferBytes >> 10, readBytes, readEvery);
    for (const Kernel& kernel : kernels)
        all += fmt::format(" {} {:.2f} ms;", kinds.at(static_cast<std::size_t>(kernel.kind)), 1e3 * kernel.seconds);
    for (const Device& device : devices)
        all += fmt::format(" [{:.1f} times slower, {} units, {:g} MB/s]", device.slowness, device.computeUnits,
                           device.bytesPerSecond / 1e6);
    return all;
}

LoopTimes adaptiveSeconds(const LoopProgram& program, const Tuning& tuning) {
    LoopSimulator first(program, allDevicesOf(program), tuning);
    const double firstRun = first.play();
    LoopSimulator second(program, allDevicesOf(program), tuning);
    for (const ProgramHistory& history : first.takeLearnt())
        second.apply(HistoryLoaded{history});
    return {firstRun, second.play(), first.recovery().checkpoints, first.totalOf(program.devices.size() - 1).bytesIn};
}

double bestAloneSeconds(const LoopProgram& program) {
    double best = std::numeric_limits<double>::infinity();
    for (const std::size_t device : allDevicesOf(program))
        best = std::min(best, LoopSimulator(program, {device}, {}).play());
    return best;
}

double bestFixedSeconds(const LoopProgram& program) {
    double best = std::numeric_limits<double>::infinity();
    std::set<std::vector<std::size_t>> sets;
    for (const double leastRate : {0.0, 100e6, 1e9, 5e9}) {
        std::vector<std::size_t> some = allDevicesOf(program);
        std::erase_if(some, [&](std::size_t i) {
            return program.devices[i].isRemote && program.devices[i].bytesPerSecond < leastRate;
        });
        std::ranges::sort(some, {}, [&](std::size_t i) { return program.devices[i].slowness; });
        for (; some.size() > 1; some.pop_back())
            sets.insert(some);
    }
    for (const std::vector<std::size_t>& set : sets) {
        best = std::min(best, LoopSimulator(program, set, {}).play(Splitting::AllKernels));
        if (program.kernels.size() > 1)
            best = std::min(best, LoopSimulator(program, set, {}).play(Splitting::LongestKernel));
    }
    return best;
}

} // namespace jcl::plan
