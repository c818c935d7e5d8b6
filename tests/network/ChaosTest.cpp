// The samples, as users run them, on workers that are killed, frozen, cut off, or behind a lossy network.

#include <jcl/cli/bench/Timing.h>
#include <jcl/data/DataFile.h>
#include <tests/support/Executors.h>
#include <tests/support/NetworkCluster.h>
#include <tests/support/RunCommand.h>
#include <tests/support/Seeds.h>
#include <tests/support/TempFolder.h>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <random>

namespace jcl::test {
namespace {

struct Sample {
    std::vector<std::string> command;
    std::string saving;   // the flag that the result's path completes
    double tolerance = 0; // of the largest element, where the order of a sum of floats shows
    bool iterates = false;
    std::vector<double> right = {};
    double seconds = 0;
};

std::vector<Sample> samples() {
    const std::string folder = JCL_SOURCE_DIR "/samples/";
    const auto job = [&](const std::string& name, const std::string& setting) {
        std::vector<std::string> command{JCL_BIN_DIR "/jcl", "run", fmt::format("{0}{1}/{1}.json", folder, name)};
        if (!setting.empty())
            command.push_back("--set=" + setting);
        return command;
    };
    const std::string programs = JCL_BIN_DIR "/sample-";
    const std::string picture = folder + "blur/picture.png";
    return {{job("heat", "steps=2000"), "--save=picture=", 0, true},
            {{programs + "kmeans", picture, "--clusters=16", "--iterations=400", "--tolerance=0"},
             "--centres=",
             1e-3,
             true},
            {job("nbody", "steps=400"), "--save=positions=", 0, true},
            {job("mandelbrot", "iterations=1500"), "--save=picture="},
            {job("cg", ""), "--save=x=", 1e-6, true},
            {job("histogram", ""), "--save=counts="},
            {job("blur", "radius=40"), "--save=result="},
            {{programs + "pca", picture}, "--variances=", 1e-5},
            {job("saxpy", ""), "--save=y="}};
}

class Chaos : public testing::Test {
protected:
    static constexpr std::size_t workers = 3;

    void SetUp() override {
        for (const auto check : {Network::obstacle, Network::obstacleToDropping})
            if (const auto obstacle = check())
                GTEST_SKIP() << *obstacle;
    }

    /// The rounds take turns among so many kinds of fault. Workers that are `together` share memory with the client.
    void play(bool together, unsigned kinds) {
        _cluster.emplace(std::vector<launch::WorkerSetup>(workers, {.arguments = {"--cores=1"}}),
                         together ? workers : 0);
        std::vector<Sample> all = samples();
        for (const unsigned seed : seeds(kinds)) { // usually one for each kind, on the first two samples
            Sample& sample = all[seed % (seed < kinds ? 2 : all.size())];
            SCOPED_TRACE(fmt::format("round {}: {}", seed, fmt::join(sample.command, " ")));
            const double seconds = cli::secondsOf([&] { round(sample, seed, seed % kinds); });
            fmt::print("Round {} took {:.1f} s; {} so far say that they went back to a checkpoint\n", seed, seconds,
                       _rolledBack);
            std::fflush(stdout);
        }
    }

private:
    /// Runs the sample with one kind of fault, on one worker or on two.
    void round(Sample& sample, unsigned seed, unsigned kind) {
        _random.seed(seed);
        if (sample.right.empty()) {
            run(sample, "even"); // which fills the workers' caches
            sample.seconds = cli::secondsOf([&] { sample.right = run(sample, "even"); });
        }
        // Thousands of short steps take too long in chunks.
        const char* policy =
            std::array{"adaptive", "even", "even", sample.iterates ? "proportional" : "chunks"}.at(below(4));
        auto running = std::async(std::launch::async, [&] { return run(sample, policy); });
        const auto pause = [&](double most) {
            running.wait_for(std::chrono::duration<double>(most * std::uniform_real_distribution()(_random)));
        };
        for (std::size_t faults = 1 + below(2), host = below(workers); faults > 0; --faults, ++host) {
            pause(0.8 * sample.seconds);
            inflict(kind, host % workers);
        }
        pause(12);
        repair();
        const std::vector<double> found = running.get();
        ASSERT_EQ(found.size(), sample.right.size());
        const double largest = std::abs(std::ranges::max(sample.right, {}, [](double x) { return std::abs(x); }));
        for (std::size_t i = 0; i < found.size(); ++i)
            ASSERT_NEAR(found[i], sample.right[i], sample.tolerance * largest) << "element " << i;
    }

    std::size_t below(std::size_t limit) { return _random() % limit; }

    std::vector<double> run(const Sample& sample, const std::string& policy) {
        const TempFolder folder;
        const std::string path = folder.path() / "result.npy";
        std::vector<std::string> command = sample.command;
        if (command[1] == "run") { // its other results must not land beside the job file
            const std::filesystem::path job = command[2];
            std::filesystem::copy(job.parent_path(), folder.path());
            command[2] = folder.path() / job.filename();
        }
        command.insert(command.end(), {sample.saving + path, "--balance=" + policy});
        const auto settings = _cluster->options().values();
        const CommandResult result =
            runCommand(command, {{"JCL_WORKERS", settings.at("workers")}, {"JCL_KEY_FILE", settings.at("key-file")}});
        EXPECT_EQ(result.status, 0) << result.err;
        _rolledBack += result.out.find("Returns to a checkpoint") != std::string::npos ? 1 : 0;
        data::Array array = data::load(path);
        const auto widened = [](auto values) { return std::vector<double>(values.begin(), values.end()); };
        if (array.layout().type == Scalar::Float)
            return widened(array.as<float>());
        return array.layout().type == Scalar::Double ? widened(array.as<double>()) : widened(array.as<std::uint8_t>());
    }

    void inflict(unsigned kind, std::size_t host) {
        const Network& network = _cluster->network();
        const launch::WorkerProcess& worker = _cluster->worker(host);
        std::vector<int> processes = executorsOf(worker);
        if (kind == 0 && below(3) == 0) { // its daemon lives
            std::ranges::for_each(processes, [](int process) { kill(process, SIGKILL); });
        } else if (kind == 0) {
            kill(worker.pid(), SIGKILL);
            _killed.push_back(host);
        } else if (kind == 1) {
            processes.push_back(worker.pid());
            std::ranges::for_each(processes, [](int process) { kill(process, SIGSTOP); });
            _frozen.insert(_frozen.end(), processes.begin(), processes.end());
        } else if (kind == 2) { // from all, from the client alone, or from the other workers alone
            const std::size_t side = below(3);
            for (std::size_t other = side == 1 ? workers : 0; other < workers + (side == 2 ? 0 : 1); ++other) {
                network.drop(host, other);
                network.drop(other, host);
            }
        } else {
            network.dropSome(host, 5);
        }
    }

    void repair() {
        _cluster->network().heal();
        for (const int process : std::exchange(_frozen, {}))
            kill(process, SIGCONT);
        for (const std::size_t host : std::exchange(_killed, {})) {
            system::awaitSignal(_cluster->worker(host).pid());
            _cluster->start(host);
        }
    }

    std::optional<NetworkCluster> _cluster;
    std::mt19937 _random;
    int _rolledBack = 0; // of the rounds whose sample says so
    std::vector<int> _frozen;
    std::vector<std::size_t> _killed;
};

TEST_F(Chaos, EveryRoundGivesTheRightAnswer) {
    play(false, 4);
}

TEST_F(Chaos, AlsoThroughSharedMemory) {
    play(true, 2);
}

} // namespace
} // namespace jcl::test
