#pragma once

#include <jcl/protocol/DeviceInfo.h>

#include <CL/opencl.hpp>

#include <csignal>
#include <mutex>

namespace jcl::executor {

/// The devices behind `listDevices()`.
std::vector<std::pair<cl::Device, protocol::DeviceInfo>> findDevices();

/// Names the failed call and its cause, if the exception is OpenCL's.
std::string describe(const std::exception& error);

using Events = std::vector<cl::Event>;

/// Where a call should leave its event: in a new last place, or with no `events` nowhere.
inline cl::Event* added(Events* events) {
    return events != nullptr ? &events->emplace_back() : nullptr;
}

/// Puts the thread's signal stack back. A driver's LLVM replaces it, and AddressSanitizer then aborts as the thread
/// ends.
class SignalStackKeeper {
public:
    SignalStackKeeper() { sigaltstack(nullptr, &_original); }
    SignalStackKeeper(const SignalStackKeeper&) = delete;
    SignalStackKeeper& operator=(const SignalStackKeeper&) = delete;
    ~SignalStackKeeper() { sigaltstack(&_original, nullptr); }

private:
    stack_t _original{};
};

/// One device, opened.
struct Driver {
    /// The device with that index in `listDevices()`, or so many of its compute units.
    Driver(std::size_t index, std::uint64_t computeUnits);

    /// To be held during every call of the driver. It locks only for one that needs that.
    [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() const;

    protocol::DeviceInfo info;
    cl::Device device;
    cl::Context context;
    cl::CommandQueue imageQueue; ///< Null unless copies of images need a queue of their own.
    bool singleThreaded = false;
    std::string buildOptions; ///< To add to every program's.

private:
    std::shared_ptr<const int> _seat;
};

} // namespace jcl::executor
