#pragma once

#include <jcl/Report.h>

#include <cstdint>

namespace jcl::benchmarks {

/// What the reports of a stencil's steps say has moved, in bytes.
struct StepTraffic {
    std::uint64_t steps = 0;
    std::uint64_t parts = 0;        ///< The devices that ran something, summed over the steps.
    std::uint64_t halos = 0;        ///< What had to move: a row each way between neighbouring parts.
    std::uint64_t received = 0;     ///< By the devices, apart from repartitioning.
    std::uint64_t client = 0;       ///< From and to the client, for whatever reason.
    std::uint64_t clientSteady = 0; ///< The part of that which the same step's repartitioning cannot account for.
    std::uint64_t repartitioned = 0;
    std::uint64_t repartitions = 0; ///< The steps that repartitioned.

    /// Counts one more step.
    void add(const Report& report, std::uint64_t rowBytes);
};

} // namespace jcl::benchmarks
