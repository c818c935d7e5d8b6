#pragma once

#include <jcl/plan/geometry/Work.h>
#include <jcl/protocol/KernelHistory.h>

#include <optional>

namespace jcl::plan {

/// What the length of a run may depend on, in logarithms: the items, the first dimension, the items of a group, and
/// the first 16 scalar arguments. Stored histories hold these.
using Point = std::vector<double>;
Point pointOf(const Work& work);

/// The time of one kernel on one device, as a product of powers of the few coordinates that prove to matter.
/// Near a past run, that run counts more than the fit. Recent runs count most. One that was much slower than the others
/// suggest counts little until it is repeated, since all that disturbs a run slows it.
class Regression {
public:
    static constexpr std::size_t mostSamples = 24;
    static constexpr std::size_t mostCoordinates = 19;

    explicit Regression(std::vector<Sample> samples = {}) : _samples(std::move(samples)) {}

    /// If the others are `stale`, most of the surprise is put down to the device, and so changes them too.
    void add(const Point& point, double seconds, bool stale);

    /// Whether it can predict for points like this at all.
    [[nodiscard]] bool knows(const Point& point) const {
        return !_samples.empty() && _samples.back().point.size() == point.size();
    }

    /// Whether it can, and no coordinate is far beyond those that it has seen.
    [[nodiscard]] bool familiar(const Point& point) const;

    /// Only if it `knows`.
    [[nodiscard]] double seconds(const Point& point) const;

    [[nodiscard]] const std::vector<Sample>& samples() const { return _samples; }

private:
    struct Line {
        double intercept = 0;
        std::vector<std::pair<std::size_t, double>> slopes = {};

        [[nodiscard]] double at(const Point& point) const;
    };

    [[nodiscard]] Line mapping(const std::vector<double>& weights) const;
    void refit() const;
    [[nodiscard]] double costAt(const Point& point) const;
    void makeRoom();

    std::vector<Sample> _samples;
    mutable std::optional<Line> _line;
    mutable std::vector<double> _weights; // of the samples, in that line
};

} // namespace jcl::plan
