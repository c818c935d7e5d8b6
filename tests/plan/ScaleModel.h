#pragma once

#include <cstddef>
#include <cstdint>

namespace jcl::plan {

/// Drives the real planner against many equal nodes that exist only as times. The planner's own time is measured, and
/// the rest of a host's work is charged at fixed rates.
struct ScaleModel {
    enum class Program : std::uint8_t {
        Stencil, ///< A step is one job, with 256 rows of 4,096 floats a node and a row of halo.
        Commands ///< A step is a tiny launch on each node and a copy to the next, on attached buffers.
    };

    Program program = Program::Stencil;
    std::size_t nodes = 4;
    bool replicated = false;
    double stencilSeconds = 3e-3; ///< That a node needs for its rows.
    bool spareCores = true;       ///< Otherwise a host's time is taken from the kernels.

    struct Cost {
        double step;     ///< Seconds, once the steps follow each other steadily.
        double planning; ///< The part of it that one host spends in the planner.
        double instructions;
    };
    /// Throws if a task fails, or the plan is stuck.
    [[nodiscard]] Cost run(std::size_t steps) const;
};

} // namespace jcl::plan
