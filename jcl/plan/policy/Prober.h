#pragma once

#include <jcl/plan/policy/JobView.h>

namespace jcl::plan {

/// A part of a job that runs only to time its device, so that no job has to wait to learn the speed.
struct Probe {
    Candidate candidate;
    Interval span;
};

/// Decides when a device is probed, and with which units.
class Prober {
public:
    Prober(const GridView& grid, const Work& work) : _grid(grid), _work(work) {}

    /// Whether so much work has been done since the device was timed that timing it again costs next to nothing.
    [[nodiscard]] bool stale(DeviceId device) const;

    /// A probe if the device is idle, and its speed is unknown, stale, or from too short a run.
    [[nodiscard]] std::optional<Probe> dueOn(const Candidate& candidate) const;

private:
    [[nodiscard]] std::uint64_t sizeFor(const Candidate& candidate) const;

    const GridView& _grid;
    const Work& _work;
};

} // namespace jcl::plan
