#pragma once

#include <jcl/icd/Program.h>
#include <jcl/protocol/KernelCall.h>

#include <map>

namespace jcl::icd {

/// A program's second build, for splitting, which is made only once it has been repaid. Not thread-safe.
class SplitBuild {
public:
    explicit SplitBuild(Source written) : _written(std::move(written)) {}

    /// Tells how long the first build took. If `mayBeNeeded` and earlier runs have repaid this one, it starts now.
    void follow(double firstSeconds, bool mayBeNeeded);

    [[nodiscard]] bool isInUse() const { return _inUse; }

    /// For how long a launch may wait to learn its kernel's time. 0 once the build is in use.
    [[nodiscard]] double patienceSeconds() const;

    /// Whether this run has yet to save enough for the next one to start the build at once.
    [[nodiscard]] bool countsSavings() const { return _creditedSeconds < 2 * _costSeconds; }

    /// Starts the build if splitting would by now have saved enough. Says why a launch should not use it yet, or
    /// nothing. The devices have work for `busySeconds`.
    std::string whyNotReady(double savedSeconds, double busySeconds);

    /// Waits for the build, and changes the call to it. Otherwise says why it cannot run the call.
    std::string apply(protocol::KernelCall& call, const Device& device);

private:
    const Source& source();
    void estimate();

    const Source _written;
    Source _source;
    double _firstSeconds = 0;
    double _seconds = 0;     // on an idle member; 0 until it is estimated
    double _costSeconds = 0; // all that the program loses by it
    double _earlierCredit = 0;
    double _creditedSeconds = 0; // of this run
    bool _startedAhead = false;
    bool _hasLaunched = false;
    bool _inUse = false;
    std::map<std::string, std::shared_ptr<const protocol::Signature>> _kernels;
};

} // namespace jcl::icd
