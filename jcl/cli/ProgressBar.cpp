#include <jcl/cli/ProgressBar.h>

#include <fmt/core.h>

#include <unistd.h>

#include <cstdio>
#include <string>

namespace jcl::cli {
namespace {

constexpr int barWidth = 30;
constexpr int lineWidth = barWidth + 20;

} // namespace

ProgressBar::ProgressBar() : _onTerminal(::isatty(STDERR_FILENO) == 1) {}

ProgressBar::~ProgressBar() {
    if (_drawn != _start)
        std::fprintf(stderr, "%*s\r", lineWidth, "");
}

void ProgressBar::show(double fraction) {
    const Clock::time_point now = Clock::now();
    if (!_onTerminal || now - _drawn < interval)
        return;
    _drawn = now;
    // The cursor rests at the left, so that a kernel's printf overwrites the bar and does not follow it.
    fmt::print(stderr, "[{:<{}}] {:3}% {:.1f} s\r", std::string(static_cast<std::size_t>(fraction * barWidth), '#'),
               barWidth, static_cast<int>(fraction * 100), std::chrono::duration<double>(now - _start).count());
}

} // namespace jcl::cli
