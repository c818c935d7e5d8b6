#pragma once

#include <jcl/Device.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace jcl {

/// What one device did.
class JCL_API DeviceReport {
public:
    /// The device.
    [[nodiscard]] const Device& device() const;

    /// The work-items that the device ran.
    [[nodiscard]] std::uint64_t items() const;

    /// The number of chunks in which the device ran them.
    [[nodiscard]] std::uint64_t chunks() const;

    /// The time that those chunks took.
    [[nodiscard]] double busySeconds() const;

    /// The predicted time of those chunks, assuming no other clients. A chunk with no prediction adds nothing.
    [[nodiscard]] double predictedSeconds() const;

    /// The bytes copied to it, from anywhere.
    [[nodiscard]] std::uint64_t bytesIn() const;

    /// The bytes copied from it, to anywhere.
    [[nodiscard]] std::uint64_t bytesOut() const;

    /// The part of `bytesIn` that came from or through the client.
    [[nodiscard]] std::uint64_t bytesFromClient() const;

    /// The part of `bytesOut` that went to or through the client.
    [[nodiscard]] std::uint64_t bytesToClient() const;

    /// The part of `bytesIn` that came because shares moved between devices, or to measure its speed.
    [[nodiscard]] std::uint64_t bytesRepartitioned() const;

    /// Why it ran nothing. Empty if it ran something.
    [[nodiscard]] const std::string& leftOut() const;

    /// How it was lost. Empty if it is still in the grid.
    [[nodiscard]] const std::string& lost() const;

private:
    friend detail::Internals;
    struct State;
    DeviceReport() = default;

    std::shared_ptr<const State> _state;
};

/// Which device ran what, for how long, and the bytes that moved.
class JCL_API Report {
public:
    /// An empty handle, to assign to.
    Report() = default;

    /// The time from `Grid::submit` until the job finished; for `Grid::report`, since the grid opened.
    [[nodiscard]] double seconds() const;

    /// The checkpoints in that time for which data had to be fetched from devices.
    [[nodiscard]] std::uint64_t checkpoints() const;

    /// How often in that time the grid rolled back to a checkpoint, after the loss of a device.
    [[nodiscard]] std::uint64_t rollbacks() const;

    /// The jobs that those rollbacks started again, whether they had ended or not.
    [[nodiscard]] std::uint64_t redoneJobs() const;

    /// A text that explains the choice of device for a job that had to run whole. Empty for any other job.
    [[nodiscard]] std::string placement() const;

    /// An entry for each device of the grid, in the grid's order.
    [[nodiscard]] const std::vector<DeviceReport>& devices() const&;
    [[nodiscard]] std::vector<DeviceReport> devices() const&& {
        return devices();
    } ///< A copy, where the report is a temporary.

private:
    friend detail::Internals;
    struct State;

    std::shared_ptr<const State> _state;
};

} // namespace jcl
