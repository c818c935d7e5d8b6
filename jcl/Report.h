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

    /// The work-items that it ran.
    [[nodiscard]] std::uint64_t items() const;

    /// The chunks in which it ran them.
    [[nodiscard]] std::uint64_t chunks() const;

    /// The time that those chunks took on it.
    [[nodiscard]] double busySeconds() const;

    /// The time that was predicted for them, without other clients. A chunk with no prediction adds nothing.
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

/// Who ran what, for how long, and the bytes moved.
class JCL_API Report {
public:
    /// An empty handle, to assign to.
    Report() = default;

    /// The time from `Grid::submit` until the job finished; for `Grid::report`, since the grid opened.
    [[nodiscard]] double seconds() const;

    /// The checkpoints in that time for which data had to be fetched.
    [[nodiscard]] std::uint64_t checkpoints() const;

    /// How often in that time the grid went back to a checkpoint, after a loss.
    [[nodiscard]] std::uint64_t rollbacks() const;

    /// The jobs that it then began again, whether they had ended or not.
    [[nodiscard]] std::uint64_t redoneJobs() const;

    /// For people to read: why a job that had to run on one device went where it did. Empty for any other.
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
