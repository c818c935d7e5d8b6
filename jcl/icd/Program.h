#pragma once

#include <jcl/icd/Binary.h>
#include <jcl/icd/Common.h>
#include <jcl/icd/Context.h>
#include <jcl/protocol/Signature.h>

#include <optional>

namespace jcl::icd {

class ProgramAnalysis;

using Source = std::shared_ptr<const protocol::ProgramSource>;

/// A program on one of its devices.
struct Build {
    Ref<Device> device;
    std::shared_ptr<const Binary> binary = {}; ///< Null if it has none.
    cl_build_status status = CL_BUILD_NONE;
    std::string options = {};
    std::string log = {};
    Source source = {}; ///< What the device was last given.
    Signatures signatures = {};
    std::vector<protocol::DeviceId> members = {}; ///< Of the virtual device, those that built it.
    std::shared_ptr<ProgramAnalysis> analysis = {};

    [[nodiscard]] cl_program_binary_type binaryType() const;
    [[nodiscard]] bool hasKernels() const {
        return status == CL_BUILD_SUCCESS && binaryType() == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    }
};

/// A program. Its builds are values that are replaced whole, so that other threads can read them. Thread-safe.
class Program : public Object<Program, _cl_program, CL_INVALID_PROGRAM> {
public:
    using Builds = std::shared_ptr<const std::vector<Build>>;

    /// There is a build for each of its devices. `given` is its text, unless it comes from binaries or from linking.
    Program(Context& owner, std::vector<Build> builds, std::optional<std::string> given = {})
        : context(&owner), text(std::move(given)),
          _builds(std::make_shared<const std::vector<Build>>(std::move(builds))) {}

    [[nodiscard]] Builds builds() const;
    /// Its build for that device. Refuses a device that is not its own.
    [[nodiscard]] Build buildOn(cl_device_id device) const;
    /// Replaces the builds of the same devices. Refuses to begin one while another is running, or there are kernels.
    void replace(const std::vector<Build>& builds);

    const Ref<Context> context;
    const std::optional<std::string> text;
    std::atomic<std::size_t> kernels = 0; ///< That have been made from it, and live.

private:
    mutable std::mutex _mutex;
    Builds _builds;
};

/// The names of the kernels of the first build that has any. Refuses if none is an executable.
std::vector<std::string> kernelNamesOf(const std::vector<Build>& builds);

/// Some of the context's devices, or if none are listed all of them.
Devices devicesAmong(const Context& context, cl_uint count, const cl_device_id* handles);

} // namespace jcl::icd
