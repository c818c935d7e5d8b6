#pragma once

#include <jcl/plan/model/Member.h>
#include <jcl/protocol/Outcome.h>

#include <fstream>
#include <mutex>

namespace jcl::engine {

/// What the setting "report" asks for: each kernel's time, how it was split or why not, and the bytes that its
/// arguments moved. It covers all the grids of the process, and is written as the process exits. Thread-safe.
class KernelReport {
public:
    /// The report for that JSON file, or for standard error if `path` is empty. Throws SettingsError if the file cannot
    /// be written.
    static KernelReport& to(const std::string& path);

    /// Counts a task that has ended.
    void add(const protocol::Outcome& outcome, const plan::Members& members);

private:
    struct Argument {
        std::string name;
        std::uint64_t bytes = 0;
        std::string sharing = {}; // how the devices shared it in the last split launch, if not by proof
        std::string reason = {};
    };
    struct Launches {
        std::uint64_t count = 0;
        double seconds = 0;
    };
    /// How a launch ran: the dimension along which it was split, or else why it ran whole.
    using Manner = std::pair<std::optional<std::uint64_t>, std::string>;
    struct Kernel {
        Launches all;
        std::map<Manner, Launches> manners;
        std::map<std::string, std::uint64_t> items; // by device
        std::map<std::string, std::string> leftOut; // by device: the last reason
        std::map<std::size_t, Argument> arguments;
    };

    explicit KernelReport(const std::string& path);
    [[nodiscard]] std::vector<std::pair<std::string, const Kernel*>> longestFirst() const;
    /// The device that would have been fastest alone, among those that could have run every launch.
    [[nodiscard]] std::optional<std::pair<std::string, double>> bestAlone() const;
    [[nodiscard]] std::string text() const;
    void writeJson();

    std::mutex _mutex;
    std::ofstream _file;
    std::map<std::pair<std::string, std::vector<std::string>>, Kernel> _kernels; // by its own and its parameters' names
    std::uint64_t _otherBytes = 0;
    double _elapsedSeconds = 0;
    std::map<std::string, double> _aloneSeconds; // by device
    std::map<std::string, std::uint64_t> _aloneLaunches;
    std::map<std::string, std::string> _lost; // by device: the reason
    std::uint64_t _launches = 0;
};

} // namespace jcl::engine
