#pragma once

#include <jcl/icd/BuildRecord.h>
#include <jcl/icd/Program.h>
#include <jcl/icd/SplitBudget.h>
#include <jcl/protocol/KernelCall.h>

#include <map>

namespace jcl::icd {

/// A program's second build, for splitting, which is made only where it should cost the program little. Not
/// thread-safe.
class SplitBuild {
public:
    explicit SplitBuild(Source written) : _written(std::move(written)) {}

    /// Tells how long the first build took. If `mayBeNeeded` and earlier runs would have repaid this one, it starts
    /// now.
    void follow(double firstSeconds, bool mayBeNeeded);

    [[nodiscard]] bool isInUse() const { return _inUse; }

    /// For how long a launch may wait to learn its kernel's time. 0 once the build is in use.
    [[nodiscard]] double patienceSeconds() const;

    /// Whether this run has yet to save enough for the next one to start the build at once.
    [[nodiscard]] bool countsSavings() const;

    /// Starts the build if it is worth its cost. Says why a launch should not use it yet, or nothing. `merges` tells
    /// whether its parts would. Not for a replicated program, whose ranks' clocks differ.
    std::string whyNotReady(SplitBudget::Savings savings, bool merges);

    /// Changes a call of the first build to what it should be in this one, so that it can be priced.
    void anticipate(protocol::KernelCall& call);

    /// Waits for the build, and changes such a call to it. Otherwise says why it cannot run the call.
    std::string apply(protocol::KernelCall& call, const Device& device);

private:
    /// The seconds that a program loses by the build.
    struct Cost {
        double ifAwaited; // by idle devices
        double ifBehind;  // beside the program's launches
    };

    const Source& source();
    BuildRecord& record();
    [[nodiscard]] double newSeconds() const;
    [[nodiscard]] Cost cost() const;
    void startOnIdleMembers();
    void noteSavings(const SplitBudget::Savings& savings);

    const Source _written;
    Source _source;
    std::optional<BuildRecord> _record;
    std::uint64_t _cores = 0; // of the most powerful member, if that is a CPU
    double _firstSeconds = 0;
    double _longestSeconds = 0;  // of any build that has ended
    double _recordedSeconds = 0; // of this run's savings
    bool _isTimed = false;       // a member has made the build
    bool _isStarted = false;     // on the busiest member too
    bool _inUse = false;
    std::map<std::string, std::shared_ptr<const protocol::Signature>> _assumed;
    std::map<std::string, std::shared_ptr<const protocol::Signature>> _kernels;
};

} // namespace jcl::icd
