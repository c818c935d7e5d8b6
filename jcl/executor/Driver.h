#pragma once

#include <jcl/protocol/DeviceInfo.h>

#include <CL/opencl.hpp>

#include <csignal>
#include <mutex>

namespace jcl::executor {

/// The device with that index in `listDevices()`. Throws if there is none.
std::pair<cl::Device, protocol::DeviceInfo> findDevice(std::size_t index);

/// Names the failed call and its cause, if the exception is OpenCL's.
std::string describe(const std::exception& error);

using Events = std::vector<cl::Event>;

/// The event argument for an OpenCL call: a new last element of `events`, or null if `events` is null.
inline cl::Event* added(Events* events) {
    return events != nullptr ? &events->emplace_back() : nullptr;
}

/// A scope guard that restores the thread's signal stack. A driver's LLVM replaces the stack, which makes
/// AddressSanitizer abort when the thread ends.
class SignalStackKeeper {
public:
    SignalStackKeeper() { sigaltstack(nullptr, &_original); }
    SignalStackKeeper(const SignalStackKeeper&) = delete;
    SignalStackKeeper& operator=(const SignalStackKeeper&) = delete;
    ~SignalStackKeeper() { sigaltstack(&_original, nullptr); }

private:
    stack_t _original{};
};

/// An open OpenCL device: its context, and what must be known to call its vendor's driver.
struct Driver {
    /// Opens the device with that index in `listDevices()`, limited to `computeUnits` if it can be partitioned.
    Driver(std::size_t index, std::uint64_t computeUnits);

    /// Hold the result during every call of the driver. It owns a mutex only if the driver is single-threaded.
    [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() const;

    protocol::DeviceInfo info;
    cl::Device device;
    cl::Context context;
    cl::CommandQueue imageQueue; ///< Null unless copies of images need a queue of their own.
    bool singleThreaded = false;
    std::string buildOptions; ///< Appended to every program's options.

private:
    std::shared_ptr<const int> _instanceId;
};

} // namespace jcl::executor
