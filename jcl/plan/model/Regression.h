#pragma once

#include <jcl/plan/geometry/Work.h>
#include <jcl/protocol/KernelHistory.h>

#include <optional>

namespace jcl::plan {

/// The logarithms of what a run's time may depend on: the number of work-items, the size of the first dimension, the
/// size of a work-group, and the first 16 scalar arguments. Stored histories contain points.
using Point = std::vector<double>;
Point pointOf(const Work& work);

/// Predicts the time of one kernel on one device, as a product of powers of the few coordinates that prove to matter.
/// Near a past run, that run counts more than the fit. Recent runs count most. An unexpectedly slow run counts little
/// until it is repeated, since disturbances only ever slow a run.
class Regression {
public:
    static constexpr std::size_t mostSamples = 24;
    static constexpr std::size_t mostCoordinates = 19;

    explicit Regression(std::vector<Sample> samples = {}) : _samples(std::move(samples)) {}

    /// If the older samples are `stale`, most of the prediction's error is put down to the device, and shifts them too.
    void add(const Point& point, double seconds, bool stale);

    /// Whether there are samples with as many coordinates as the point.
    [[nodiscard]] bool knows(const Point& point) const {
        return !_samples.empty() && _samples.back().point.size() == point.size();
    }

    /// Whether it `knows` the point, and no coordinate is far beyond those of the samples.
    [[nodiscard]] bool familiar(const Point& point) const;

    /// The predicted time. Requires `knows(point)`.
    [[nodiscard]] double seconds(const Point& point) const;

    [[nodiscard]] const std::vector<Sample>& samples() const { return _samples; }

private:
    struct Line {
        double intercept = 0;
        std::vector<std::pair<std::size_t, double>> slopes = {};

        [[nodiscard]] double at(const Point& point) const;
    };

    [[nodiscard]] Line fit(const std::vector<double>& weights) const;
    void refit() const;
    [[nodiscard]] double costAt(const Point& point) const;
    void makeRoom();

    std::vector<Sample> _samples;
    mutable std::optional<Line> _line;
    mutable std::vector<double> _weights; // of the samples, in that line
};

} // namespace jcl::plan
