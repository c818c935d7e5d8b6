#include <tests/plan/Simulator.h>

#include <gtest/gtest.h>

namespace jcl::plan {
namespace {

/// Random commands, given both to a simulated grid and to plain vectors.
class Scenario {
public:
    Scenario(unsigned seed, bool withFaults) : _random(seed), _faults(withFaults), grid(makeDevices(), seed, 3) {
        for (int i = 0; i < 3; ++i) {
            grid.addBuffer(size);
            _model.emplace_back(size);
        }
    }

    void run() {
        for (int i = 0; i < 25; ++i) {
            command();
            for (std::uint64_t steps = below(3) == 0 ? below(60) : 0; steps > 0 && grid.step();)
                --steps;
        }
        for (std::uint64_t buffer = 1; buffer <= _model.size(); ++buffer) {
            read({buffer}, {0, size}, TouchBuffer::Kind::Read);
            grid.apply(DropBuffer{{buffer}});
        }
        for (const TaskId job : _jobs) {
            if (const auto& failure = grid.await(job).failure; failure && !_faults)
                FAIL() << failure->message;
        }
        for (const auto& [task, expected] : _reads) {
            if (grid.await(task).failure)
                ASSERT_TRUE(_faults && !grid.results.contains(task));
            else
                ASSERT_TRUE(grid.results[task] == expected) << "read " << task.value;
        }
        while (grid.step()) {
        }
        EXPECT_TRUE(grid.windows.empty());
    }

private:
    static constexpr std::uint64_t size = 3000;

    std::uint64_t below(std::uint64_t limit) { return _random() % limit; }

    std::vector<Simulator::Device> makeDevices() {
        std::vector<Simulator::Device> devices(1 + below(5));
        for (Simulator::Device& device : devices) {
            device.secondsPerStep = 1e-6 * static_cast<double>(1 << below(10));
            device.bytesPerSecond = below(2) == 0 ? 1e9 : 1e6;
            device.memory = below(3) == 0 ? 2000 + below(6000) : 1 << 20;
            device.inPlace = below(4) == 0;
            device.type = static_cast<DeviceType>(below(4));
            device.refusesMemory = _faults && below(8) == 0;
        }
        return devices;
    }

    Interval anySpan() {
        const std::uint64_t begin = below(2) == 0 ? 0 : below(size);
        return {begin, below(2) == 0 ? size : begin + 1 + below(size - begin)};
    }

    void read(BufferId buffer, Interval bytes, TouchBuffer::Kind kind) {
        const std::uint8_t* data = _model[buffer.value - 1].data();
        _reads[grid.read(buffer, bytes, kind)].assign(data + bytes.begin, data + bytes.end);
    }

    void command() {
        const BufferId buffer{1 + below(3)};
        const Interval span = anySpan();
        const std::uint64_t choice = below(_faults ? 22 : 20);
        if (choice < 3) {
            read(buffer, span, choice == 0 ? TouchBuffer::Kind::Reclaim : TouchBuffer::Kind::Read);
        } else if (choice < 7) {
            Simulator::Bytes bytes(span.size());
            std::ranges::generate(bytes, [this] { return static_cast<std::uint8_t>(_random()); });
            std::ranges::copy(bytes, _model[buffer.value - 1].data() + span.begin);
            grid.write(buffer, span.begin, bytes);
        } else if (choice < 20) {
            job(buffer, span, choice == 19);
        } else if (choice == 20 && !_jobs.empty()) {
            grid.apply(CancelJob{_jobs[below(_jobs.size())]});
        } else if (!std::exchange(_lost, true)) {
            grid.apply(MemberLost{{below(grid.devices.size())}, "it is gone"});
        }
    }

    void job(BufferId to, Interval steps, bool sharesOnly) {
        const BufferId from{1 + below(3)};
        const auto kind = static_cast<Balancing::Kind>(below(2) == 0 ? 0 : below(4));
        const Simulator::Job job{from,
                                 to,
                                 steps,
                                 static_cast<AccessMode>(1 + below(3)),
                                 from == to ? 0 : below(40),
                                 {.kind = kind, .chunkSteps = below(2) * (50 + below(500))},
                                 1 + below(32)};
        _jobs.push_back(grid.submit(job, sharesOnly));
        const Simulator::Bytes input = _model[from.value - 1];
        Simulator::Bytes& output = _model[to.value - 1];
        for (std::uint64_t i = steps.begin; i < steps.end && !sharesOnly; ++i)
            output[i] = Simulator::compute(job, i, output[i], size, [&](std::uint64_t index) { return input[index]; });
    }

    std::mt19937 _random;
    const bool _faults;
    bool _lost = false;
    std::vector<Simulator::Bytes> _model;
    std::vector<TaskId> _jobs;
    std::map<TaskId, Simulator::Bytes> _reads;

public:
    Simulator grid;
};

void sweep(bool withFaults) {
    for (unsigned seed = 0; seed < 600 && !testing::Test::HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        EXPECT_NO_THROW(Scenario(seed, withFaults).run());
    }
}

TEST(Coherence, AnyCommandsGiveTheResultOfRunningThemInOrder) {
    sweep(false);
}

TEST(Coherence, AfterCancelsLossesAndRefusalsAReadIsRightOrFails) {
    sweep(true);
}

TEST(Coherence, TheSameLogGivesTheSamePlan) {
    Scenario scenario(7, true);
    scenario.run();
    Planner replica;
    for (const LogEntry& entry : scenario.grid.log)
        replica.apply(entry);
    EXPECT_TRUE(std::ranges::equal(replica.output().instructions, scenario.grid.given,
                                   [](const Instruction& a, const Instruction& b) {
                                       return a.id == b.id && a.device == b.device && a.after == b.after &&
                                              a.operation.index() == b.operation.index();
                                   }));
}

} // namespace
} // namespace jcl::plan
