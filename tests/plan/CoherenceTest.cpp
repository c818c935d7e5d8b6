#include <jcl/protocol/Wire.h>
#include <tests/plan/SimulatedReduction.h>
#include <tests/plan/Simulator.h>
#include <tests/support/RandomCommands.h>
#include <tests/support/Seeds.h>

#include <gtest/gtest.h>

namespace jcl::plan {
namespace {

using test::RandomCommands;

/// Random commands on 1 to 5 random devices, some with little memory or no way to each other.
class Scenario : RandomCommands::Grid {
public:
    /// With `losses` the planner recovers, devices are killed, leave and join between any two steps, and the
    /// client is suspended.
    Scenario(unsigned seed, bool withFaults, bool losses = false, bool checkpointsAreCostly = false)
        : _random(seed), _faults(withFaults), _losses(losses),
          grid(makeDevices(), seed, 3, losses, checkpointsAreCostly) {
        if (seed % 2 == 1)
            grid.privateBuffers.insert({1 + (seed / 2 % RandomCommands::buffers)});
        for (std::size_t i = 0; i < RandomCommands::buffers; ++i)
            grid.addBuffer(size);
        _object = grid.addBuffer(SimulatedReduction::slots);
    }

    void play() {
        const auto some = [&](auto property) { return std::ranges::any_of(grid.devices, property); };
        _roomy = some([](const Simulator::Device& device) { return device.memory > 7000; });
        if (_losses && below(100) == 0)
            rejoin(100);
        RandomCommands commands(_random, {size, _roomy, _roomy || some(&Simulator::Device::sparseWindows)}, *this);
        for (int i = 0; i < 25; ++i) {
            if (_faults && below(10) == 0)
                fault();
            if (below(6) == 0)
                reduce(commands);
            else
                commands.next();
            for (std::uint64_t steps = below(3) == 0 ? below(120) : 0; steps > 0 && step();)
                --steps;
            if (_losses && below(8) == 0)
                reclaimAndChange(commands);
            if (_losses && below(16) == 0)
                grid.suspend(2 * limitSeconds);
        }
        commands.readAll();
        const Bytes fresh(size, 7); // whatever has failed, what is written anew can be read
        grid.write({1}, 0, fresh);
        const TaskId reread = grid.read({1}, {0, size});
        for (std::uint64_t buffer = 1; buffer <= _object.value; ++buffer)
            grid.apply(DropBuffer{{buffer}});
        while (_losses && step()) {
        }
        for (const TaskId task : _tasks) {
            if (const auto& failure = grid.await(task).failure; failure && !mayFail())
                FAIL() << failure->message;
        }
        for (const auto& [task, expected] : _reads) {
            if (grid.await(task).failure)
                ASSERT_TRUE(mayFail() && (_losses || !grid.results.contains(task)))
                    << grid.await(task).failure->message;
            else
                ASSERT_TRUE(grid.results[task] == expected) << "read " << task.value;
        }
        ASSERT_EQ(grid.await(reread).failure, nullptr);
        EXPECT_TRUE(grid.results[reread] == fresh);
        grid.settle();
        EXPECT_EQ(grid.memory.windows(), grid.spareWindows());
    }

private:
    using Span = RandomCommands::Span;
    using Bytes = RandomCommands::Bytes;
    static constexpr std::uint64_t size = 3000;
    static constexpr double limitSeconds = 500; // which no job comes near

    std::uint64_t below(std::uint64_t limit) { return _random() % limit; }
    DeviceId anyDevice() { return {_firstAlive + below(grid.devices.size() - _firstAlive)}; }

    /// Peers that part and devices that go are no excuse where the planner recovers.
    [[nodiscard]] bool mayFail() const {
        return _harmed || std::ranges::any_of(grid.devices, &Simulator::Device::refusesMemory);
    }

    bool step() {
        if (_losses && _mishaps > 0 && below(_rarity) == 0) {
            --_mishaps;
            mishap(anyDevice());
        }
        return grid.step();
    }

    void rejoin(std::uint64_t times) {
        for (; _firstAlive < times; ++_firstAlive) {
            grid.kill({_firstAlive}, 0);
            grid.join(Simulator::Device(grid.devices[_firstAlive]));
            grid.settle();
        }
    }

    /// A device that goes is replaced by its like, since some jobs fit no other.
    void mishap(DeviceId device) {
        const std::uint64_t choice = below(8);
        if (choice == 0) {
            grid.apply(PeersDisconnected{device, anyDevice()});
        } else if (_gone.insert(device).second) {
            if (choice == 1)
                grid.apply(MemberLeaving{device, "it has left"});
            else
                grid.kill(device, below(2) == 0 ? 0 : 1e-5 * static_cast<double>(1 << below(16)));
            _returning.push_back(grid.devices[device.value]);
        } else if (choice == 1) {
            grid.kill(device, 0);
        }
        for (std::uint64_t steps = below(40); steps > 0 && grid.busy() && step();)
            --steps;
        for (const Simulator::Device& returning : std::exchange(_returning, {}))
            grid.join(returning);
    }

    /// As an application does that syncs borrowed memory, and then writes to it.
    void reclaimAndChange(RandomCommands& commands) {
        const auto [span, bytes] = commands.anyBytes();
        const BufferId buffer{span.buffer + 1};
        const TaskId task = grid.read(buffer, {span.begin, span.end}, HostAccess::Kind::Reclaim);
        _reads[task] = bytes;
        while (!grid.hasEnded(task) && step()) {
        }
        if (grid.await(task).failure)
            return;
        for (std::uint64_t at = span.begin; at < span.end; ++at)
            grid.memoryOf(buffer)[at] = commands.model(span.buffer)[at] ^= 0x55;
    }

    std::vector<Simulator::Device> makeDevices() {
        std::vector<Simulator::Device> devices(1 + below(5));
        for (Simulator::Device& device : devices) {
            device.secondsPerStep = 1e-6 * static_cast<double>(1 << below(10));
            device.bytesPerSecond = below(2) == 0 ? 1e9 : 1e6;
            device.memory = below(3) == 0 ? 2000 + below(8000) : 1 << 20;
            device.inPlace = below(5) == 0;
            device.type = static_cast<DeviceType>(below(4));
            device.refusesMemory = _faults && below(8) == 0;
            device.hasPeers = below(8) != 0;
            device.sparseWindows = below(2) == 0;
            device.stages = below(3) == 0;
            device.takesCalls = below(3) != 0;
            device.isRemote = !device.inPlace && below(3) == 0;
            device.computeUnits = below(4) == 0 ? 8 : 1;
            device.secondsPerLaunch = _losses && below(3) == 0 ? 0.05 : 1e-5; // so that checkpoints fall due
        }
        return devices;
    }

    void read(Span span, Bytes expected) override {
        const auto kind = below(3) != 0   ? HostAccess::Kind::Read
                          : below(2) == 0 ? HostAccess::Kind::Reclaim
                                          : HostAccess::Kind::Map;
        _reads[grid.read({span.buffer + 1}, {span.begin, span.end}, kind)] = std::move(expected);
    }

    void write(Span span, const Bytes& bytes) override { grid.write({span.buffer + 1}, span.begin, bytes); }

    void fill(Span span, const Bytes& pattern) override {
        grid.fill({span.buffer + 1}, {span.begin, span.end}, pattern);
    }

    void copy(Span from, Span to) override {
        const auto device = below(2) == 0 ? std::optional(anyDevice()) : std::nullopt;
        _tasks.push_back(grid.copy({{{from.buffer + 1}, {from.begin, from.end}, {to.buffer + 1}, to.begin, device}}));
    }

    Balancing anyPolicy() {
        return {.kind = static_cast<Balancing::Kind>(below(2) == 0 ? 0 : below(8)),
                .chunkSteps = below(2) * (50 + below(500)),
                .gpuChunks = 1 + below(3)};
    }

    void reduce(RandomCommands& commands) {
        auto [span, bytes] = commands.anyBytes();
        bytes.resize(below(16) == 0 ? 0 : bytes.size());
        _tasks.push_back(grid.reduce({span.buffer + 1}, {span.begin, span.begin + bytes.size()}, _object, anyPolicy()));
        if (below(4) != 0)
            read({_object.value - 1, 0, SimulatedReduction::slots}, SimulatedReduction::expected(bytes, span.begin));
    }

    void run(const test::ModelJob& model, std::size_t from, std::size_t to) override {
        Simulator::Job job{{from + 1},
                           {to + 1},
                           {model.first, model.end},
                           static_cast<AccessMode>(model.mode),
                           model.halo,
                           anyPolicy(),
                           1 + below(32),
                           model.shape};
        job.whole = _roomy && below(3) == 0;
        job.orderDependent = _losses && below(6) == 0;
        job.limitSeconds = _losses && below(4) == 0 ? limitSeconds : 0;
        if (_roomy && !job.whole && job.balancing.isAdaptive() && job.shape != test::ModelJob::Shape::Scattered &&
            below(4) == 0)
            job.footprintsAfter = 1e-5 * static_cast<double>(1 << below(16));
        if (below(16) == 0)
            _tasks.push_back(grid.submit(job, true));
        _tasks.push_back(grid.submit(job));
        // Such a job gives the same again, and may then reuse its plan.
        const bool repeats = job.mode == AccessMode::Overwrite && from != to && !job.orderDependent;
        for (std::uint64_t left = repeats ? below(4) : 0; left > 0; --left) {
            for (std::uint64_t steps = below(60); steps > 0 && step();)
                --steps;
            _tasks.push_back(grid.submit(job));
        }
    }

    void fault() {
        const std::uint64_t choice = below(3);
        _harmed = _harmed || choice == 0 || !_losses;
        if (choice == 0 && !_tasks.empty())
            grid.apply(CancelJob{_tasks[below(_tasks.size())]});
        else if (choice == 1)
            grid.apply(PeersDisconnected{anyDevice(), anyDevice()});
        else if (!_losses && !std::exchange(_lost, true))
            grid.apply(MemberLost{anyDevice(), "it is gone"});
    }

    std::mt19937 _random;
    const bool _faults;
    const bool _losses;
    bool _lost = false;
    bool _harmed = false;
    bool _roomy = false; // some device can hold a whole job
    std::uint64_t _mishaps = _losses ? 1 + below(6) : 0;
    const std::uint64_t _rarity = _losses ? 20 << below(5) : 1;
    std::uint64_t _firstAlive = 0; // when the commands begin
    std::set<DeviceId> _gone;
    std::vector<Simulator::Device> _returning;
    BufferId _object;
    std::vector<TaskId> _tasks;
    std::map<TaskId, Bytes> _reads;

public:
    Simulator grid;
};

Recovery sweep(bool withFaults, bool losses = false, unsigned usual = 800) {
    Recovery all;
    for (const unsigned seed : jcl::test::seeds(usual)) {
        SCOPED_TRACE(seed);
        Scenario scenario(seed, withFaults, losses, seed % 2 == 1);
        EXPECT_NO_THROW(scenario.play());
        all.checkpoints += scenario.grid.recovery().checkpoints;
        all.rollbacks += scenario.grid.recovery().rollbacks;
    }
    return all;
}

TEST(Recovery, WhateverIsLostAndWheneverTheResultIsTheSame) {
    const Recovery all = sweep(false, true);
    RecordProperty("rollbacks", std::to_string(all.rollbacks));
    RecordProperty("checkpoints", std::to_string(all.checkpoints));
    EXPECT_GT(all.rollbacks, 0U);
    EXPECT_GT(all.checkpoints, 0U);
}

TEST(Recovery, NoReadShowsARunOfAnOrderDependentJobThatIsLaterReplaced) {
    std::size_t repeated = 0;
    for (const unsigned seed : jcl::test::seeds(300)) {
        SCOPED_TRACE(seed);
        Scenario rehearsal(seed, false, true);
        rehearsal.play();
        Scenario scenario(seed, false, true);
        scenario.grid.finalRuns = rehearsal.grid.lastRuns;
        scenario.play();
        ASSERT_EQ(scenario.grid.lastRuns, rehearsal.grid.lastRuns);
        repeated += std::ranges::count_if(scenario.grid.lastRuns, [](const auto& job) { return job.second > 0; });
    }
    EXPECT_GT(repeated, 0U);
}

TEST(Recovery, AmongCancelsAndRefusalsAReadIsRightOrFails) {
    sweep(true, true, 400);
}

TEST(Coherence, AnyCommandsGiveTheResultOfRunningThemInOrder) {
    sweep(false);
}

TEST(Coherence, AfterCancelsLossesAndRefusalsAReadIsRightOrFails) {
    sweep(true);
}

TEST(Coherence, TheSameLogGivesTheSamePlan) {
    for (const unsigned seed : jcl::test::seeds(200)) {
        SCOPED_TRACE(seed);
        Scenario scenario(seed, true, true);
        scenario.play();
        Planner replica(Simulator::safeguards(true));
        for (const LogEntry& entry : scenario.grid.log)
            replica.apply(entry);
        const std::vector<Instruction>& again = replica.output().instructions;
        EXPECT_TRUE(std::ranges::equal(again, scenario.grid.given, {}, &Instruction::location, &Instruction::location));
        EXPECT_TRUE(encode(Batch{again, {}}) == encode(Batch{scenario.grid.given, {}}));
    }
}

} // namespace
} // namespace jcl::plan
