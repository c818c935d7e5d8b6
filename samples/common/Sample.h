#pragma once

// What the sample programs share: their command line, their checks and their table of shares.

#include <jcl/jcl.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace sample {

/// The words after the program's name.
using Arguments = std::vector<std::string>;

/// The command line is wrong.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Runs `body` and returns the exit status: 0, or 2 for a wrong command line, or 1 for any other failure.
template <class Body> int statusOf(const char* usage, const Body& body) {
    try {
        body();
        return 0;
    } catch (const UsageError& error) {
        std::fprintf(stderr, "error: %s\nusage: %s\n", error.what(), usage);
        return 2;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 1;
    }
}

/// The `main` of a program that takes no flag but --help.
inline int run(int argc, char** argv, const char* usage, std::size_t mostArguments, void (*body)(const Arguments&)) {
    return statusOf(usage, [&] {
        const Arguments arguments(argv + 1, argv + argc);
        for (const std::string& argument : arguments) {
            if (argument == "--help") {
                std::printf("usage: %s\n", usage);
                return;
            }
            if (argument.starts_with("--"))
                throw UsageError("unknown flag " + argument);
        }
        if (arguments.size() > mostArguments)
            throw UsageError("too many arguments");
        body(arguments);
    });
}

/// Argument `index` as a whole number from 1 to `most`, or `fallback` if there are not so many arguments.
inline std::size_t number(const Arguments& arguments, std::size_t index, std::size_t fallback, std::size_t most) {
    if (index >= arguments.size())
        return fallback;
    const std::string& text = arguments[index];
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < 1 || value > most)
        throw UsageError("'" + text + "' is not a whole number from 1 to " + std::to_string(most));
    return value;
}

/// The least multiple of `step` that is at least `value`.
inline std::size_t roundUp(std::size_t value, std::size_t step) {
    return (value + step - 1) / step * step;
}

/// `count` numbers from `low` to `high`, the same for the same seed.
inline std::vector<float> randomValues(std::size_t count, float low, float high, unsigned seed) {
    std::minstd_rand generator(seed);
    std::uniform_real_distribution<float> distribution(low, high);
    std::vector<float> values(count);
    for (float& value : values)
        value = distribution(generator);
    return values;
}

/// Throws unless element `index` of the result `name` is within `tolerance` of what is expected.
inline void check(const char* name, std::size_t index, double actual, double expected, double tolerance) {
    if (!(std::abs(actual - expected) <= tolerance))
        throw std::runtime_error(std::string(name) + "[" + std::to_string(index) + "] is " + std::to_string(actual) +
                                 ", not " + std::to_string(expected));
}

/// Prints how long the work took and each device's part of it.
inline void printShares(const jcl::Report& report) {
    double items = 0;
    for (const jcl::DeviceReport& part : report.devices())
        items += static_cast<double>(part.items());
    std::printf("%.0f work-items in %.3f s\n", items, report.seconds());
    for (const jcl::DeviceReport& part : report.devices())
        std::printf("%6.1f%%  busy %.3f s  %s (%s)  %s\n",
                    100 * static_cast<double>(part.items()) / std::max(items, 1.0), part.busySeconds(),
                    part.device().name().c_str(), part.device().worker().c_str(), part.leftOut().c_str());
}

} // namespace sample
