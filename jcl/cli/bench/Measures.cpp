#include <jcl/cli/bench/Measures.h>

#include <jcl/Error.h>
#include <jcl/cli/bench/Timing.h>

#include <fmt/core.h>

#include <numeric>

namespace jcl::cli {
namespace {

constexpr std::uint32_t repeats = 100;
constexpr std::uint32_t streamLength = 1000;

void expect(const char* measure, std::uint32_t found, std::uint32_t expected) {
    if (found != expected)
        throw DeviceError(fmt::format("wrong result in {}: {} where {} was expected", measure, found, expected));
}

/// Reading the word back waits for the write, so that it is not part of the next measurement.
void clear(Route& route) {
    route.write(0);
    expect("a write", route.read(), 0);
}

} // namespace

Measures::Measures(std::size_t bulkBytes) : _words(bulkBytes / sizeof(std::uint32_t)) {
    std::iota(_words.begin(), _words.end(), 0U);
}

double Measures::wait(Route& route) {
    clear(route);
    std::vector<double> times(repeats);
    for (double& time : times)
        time = secondsOf([&] {
            route.launch();
            route.finish();
        });
    expect("wait", route.read(), repeats);
    return median(times);
}

double Measures::stream(Route& route) {
    clear(route);
    const double time = secondsOf([&] {
        for (std::uint32_t i = 0; i < streamLength; ++i)
            route.launch();
        route.finish();
    });
    expect("stream", route.read(), streamLength);
    return time / streamLength;
}

double Measures::exchange(Route& route) {
    std::vector<double> times(repeats);
    for (std::uint32_t i = 0; i < repeats; ++i) {
        const std::uint32_t sent = 7 * i; // Not what the last exchange left, so that a lost write shows.
        std::uint32_t received = 0;
        times[i] = secondsOf([&] {
            route.write(sent);
            route.launch();
            received = route.read();
        });
        expect("exchange", received, sent + 1);
    }
    return median(times);
}

double Measures::bulk(const RoundTrip& roundTrip) {
    const double time = secondsOf([&] { roundTrip(_words); });
    std::uint32_t expected = ++_trips;
    for (const std::uint32_t word : _words)
        expect("bulk", word, expected++);
    return time;
}

double Measures::gigabytesPerSecond(double seconds) const {
    return 2e-9 * static_cast<double>(std::span(_words).size_bytes()) / seconds;
}

} // namespace jcl::cli
