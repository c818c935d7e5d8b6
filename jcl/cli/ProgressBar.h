#pragma once

#include <chrono>

namespace jcl::cli {

/// A line on standard error that shows how far a job has come. It appears only on a terminal, and only once the job
/// has taken long enough to be watched; it is erased at the end.
class ProgressBar {
public:
    /// How often it is redrawn.
    static constexpr std::chrono::milliseconds interval{100};

    ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    /// Shows `fraction`, from 0 to 1. It may be called at any rate.
    void show(double fraction);

private:
    using Clock = std::chrono::steady_clock;

    bool _onTerminal;
    Clock::time_point _start = Clock::now();
    Clock::time_point _drawn = _start;
};

} // namespace jcl::cli
