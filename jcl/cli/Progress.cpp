#include <jcl/cli/Progress.h>

#include <jcl/cli/Table.h>

#include <fmt/core.h>

#include <unistd.h>

#include <cmath>
#include <utility>

namespace jcl::cli {
namespace {

/// Unlike fmt::print, it does not throw once the terminal has hung up.
void show(const std::string& text) {
    std::fputs(text.c_str(), stderr);
}

std::string durationText(double seconds) {
    const auto whole = static_cast<std::uint64_t>(std::ceil(std::min(seconds, 1e12)));
    if (whole < 60)
        return fmt::format("{} s", whole);
    return whole < 3600 ? fmt::format("{} min {} s", whole / 60, whole % 60)
                        : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

} // namespace

Progress::Progress(bool shown) : _isShown(shown && ::isatty(STDERR_FILENO) == 1) {}

Progress::~Progress() {
    erase();
}

void Progress::draw() {
    const std::lock_guard lock(_mutex);
    if (_isShown) // the cursor rests at the left, so that a kernel's printf overwrites the bar and does not follow it
        show(line().substr(0, terminalWidth(STDERR_FILENO) - 1) + "\033[K\r");
    _isDrawn = _isShown;
}

void Progress::erase() {
    if (std::exchange(_isDrawn, false))
        show("\033[K");
}

std::string Progress::line() const {
    constexpr std::size_t barWidth = 16;
    if (_phase != "running")
        return fmt::format("{}...", _phase);
    std::string text =
        fmt::format("running [{:<{}}] {:3}%", std::string(static_cast<std::size_t>(_fraction * barWidth), '#'),
                    barWidth, static_cast<int>(_fraction * 100));
    if (const double gained = _fraction - _firstFraction; gained > 0) {
        const std::chrono::duration<double> elapsed = Clock::now() - _runningSince;
        text += fmt::format("  {}{} left", _extent.mayEndEarly ? "at most " : "",
                            durationText(elapsed.count() * (1 - _fraction) / gained));
    }
    return _extent.total > 1 ? fmt::format("{}  {}/{} {}", text, _done, _extent.total, _extent.unit) : text;
}

void Progress::enter(std::string_view phase) {
    const std::lock_guard lock(_mutex);
    _phase = phase;
}

void Progress::run(Extent extent, std::size_t done) {
    const std::lock_guard lock(_mutex);
    _phase = "running";
    _extent = extent;
    _done = done;
    _fraction = _firstFraction = static_cast<double>(done) / static_cast<double>(extent.total);
    _runningSince = Clock::now();
}

void Progress::reach(std::size_t done, double fraction) {
    const std::lock_guard lock(_mutex);
    _done = std::max(_done, done);
    _fraction = std::clamp(fraction, _fraction, 1.0);
}

void Progress::say(const std::string& line) {
    const std::lock_guard lock(_mutex);
    erase();
    show("jcl: " + line + "\n");
}

void Progress::setAdvice(std::string advice) {
    const std::lock_guard lock(_mutex);
    _advice = std::move(advice);
}

void Progress::sayInterrupted() {
    const std::lock_guard lock(_mutex);
    _isShown = false;
    erase();
    const std::string position = _extent.total == 0
                                     ? fmt::format("while {}", _phase)
                                     : fmt::format("after {} of {} {}", _done, _extent.total, _extent.unit);
    show(fmt::format("jcl: interrupted {}{}{}\n", position, _advice.empty() ? "" : "; ", _advice));
}

} // namespace jcl::cli
