#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace jcl::cli {

/// How far a run has come. Thread-safe.
///
/// If it is `shown`, and standard error is a terminal, a line there has the phase, a bar and the time left. The line
/// appears only once the run has taken long enough to be watched, and is erased at the end.
class Progress {
public:
    /// How often the line is redrawn.
    static constexpr std::chrono::milliseconds interval{100};

    /// What the bar counts.
    struct Extent {
        std::string_view unit; ///< In the plural, such as "rounds".
        std::size_t total = 0;
        bool mayEndEarly = false;
    };

    explicit Progress(bool shown);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    /// Call at each `interval`.
    void draw();

    /// Begins a phase, such as "connecting". It must outlive this.
    void enter(std::string_view phase);

    /// Sets the phase to "running", of which `done` units were done before.
    void run(Extent extent, std::size_t done);

    /// `fraction` is of all the work, from 0 to 1.
    void reach(std::size_t done, double fraction);

    /// Prints a line on standard error, in place of the bar.
    void say(const std::string& line);

    /// Sets what `sayInterrupted` adds.
    void setAdvice(std::string advice);

    /// Says where the run was, and draws no more.
    void sayInterrupted();

private:
    using Clock = std::chrono::steady_clock;

    [[nodiscard]] std::string line() const;
    void erase();

    std::mutex _mutex;
    std::string_view _phase = "loading";
    Extent _extent;
    std::size_t _done = 0;
    double _fraction = 0;
    double _firstFraction = 0;
    Clock::time_point _runningSince;
    std::string _advice;
    bool _isShown;
    bool _isDrawn = false;
};

} // namespace jcl::cli
