#pragma once

#include <jcl/icd/Binary.h>
#include <jcl/icd/Common.h>
#include <jcl/icd/Context.h>

#include <optional>

namespace jcl::icd {

class ProgramAnalysis;

using Source = std::shared_ptr<const protocol::ProgramSource>;

/// The state of a program's build for one of its devices.
struct DeviceBuild {
    Ref<Device> device;
    std::shared_ptr<const Binary> binary = {}; ///< Null if it has none.
    cl_build_status status = CL_BUILD_NONE;
    std::string options = {};
    std::string log = {};
    Source source = {}; ///< What the device was last given.
    Signatures signatures = {};
    std::vector<protocol::DeviceId> members = {}; ///< For the virtual device, the members that built it.
    std::shared_ptr<ProgramAnalysis> analysis = {};

    [[nodiscard]] cl_program_binary_type binaryType() const;
    [[nodiscard]] bool hasKernels() const {
        return status == CL_BUILD_SUCCESS && binaryType() == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    }
};

/// An OpenCL program. Its builds are values that are replaced whole, so that other threads can read them. Thread-safe.
class Program : public Object<Program, _cl_program, CL_INVALID_PROGRAM> {
public:
    using Builds = std::shared_ptr<const std::vector<DeviceBuild>>;

    /// There is a build for each of its devices. `given` is its text, unless it comes from binaries or from linking.
    Program(Context& owner, std::vector<DeviceBuild> builds, std::optional<std::string> given = {})
        : context(&owner), text(std::move(given)),
          _builds(std::make_shared<const std::vector<DeviceBuild>>(std::move(builds))) {}

    [[nodiscard]] Builds builds() const;
    /// The build for that device. Fails if the device is not one of the program's.
    [[nodiscard]] DeviceBuild buildOn(cl_device_id device) const;
    /// Replaces the builds of the same devices. Fails if a build begins while another is running, or kernels exist.
    void replace(const std::vector<DeviceBuild>& builds);

    const Ref<Context> context;
    const std::optional<std::string> text;
    std::atomic<std::size_t> kernels = 0; ///< How many of its kernel objects exist.

private:
    mutable std::mutex _mutex;
    Builds _builds;
};

/// The names of the kernels of the first build that has any. Fails if no build is an executable.
std::vector<std::string> kernelNamesOf(const std::vector<DeviceBuild>& builds);

/// The listed devices, which must be the context's; or all the context's devices if none are listed.
Devices devicesAmong(const Context& context, cl_uint count, const cl_device_id* handles);

} // namespace jcl::icd
