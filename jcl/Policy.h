#pragma once

#include <jcl/Archive.h>
#include <jcl/Export.h>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace jcl {

/// How a job's work is shared among devices. An immutable value.
class JCL_API Policy {
public:
    /// The same as `adaptive()`.
    Policy() = default;

    /// Reads "adaptive", "earliest-finish", "round-robin", "shortest-queue", "even", "proportional", "chunks" or
    /// "nonuniform". The last three may have their arguments after a colon: "proportional:1,2.5", "chunks:4096",
    /// "nonuniform:4096,8".
    static Policy parse(const std::string& text);

private:
    friend detail::Internals;
    struct State;

    std::shared_ptr<const State> _state;
};

/// The default. Counts transfer time, follows changing speeds, and leaves out a device that would only slow the job.
/// A job that cannot be split goes to the device where it should end first.
JCL_API Policy adaptive();

/// For many independent jobs at a time: runs each whole, on the device where it should end first. Only a job whose
/// buffers would fill over half of some device is split.
JCL_API Policy earliestFinish();

/// Runs each job whole, and gives successive jobs to successive devices.
JCL_API Policy roundRobin();

/// Runs each job whole, on the device with the fewest launches queued by all its clients.
JCL_API Policy shortestQueue();

/// Equal shares.
JCL_API Policy even();

/// Shares in proportion to `speeds`, one for each of the job's devices in order. With none, the speeds are measured.
JCL_API Policy proportional(const std::vector<double>& speeds = {});

/// Chunks of `size` steps of the last dimension, rounded up to whole work-groups; first come, first served. With
/// 0, sixteen chunks for each device.
JCL_API Policy chunks(std::size_t size = 0);

/// Like `chunks`, but a GPU takes `factor` adjacent chunks at a time, which saves launches and small transfers. With a
/// size of 0, there are sixteen times `factor` chunks for each device.
JCL_API Policy nonuniform(std::size_t size = 0, std::size_t factor = 8);

} // namespace jcl
