#pragma once

#include <jcl/executor/DeviceMacros.h>
#include <jcl/protocol/ProgramSource.h>
#include <jcl/protocol/Signature.h>
#include <map>

namespace jcl::executor {

/// The arguments of a kernel that is written in C++, which come as numbers, and then as windows with their offsets.
struct HostArguments {
    std::array<std::uint64_t, 2> numbers;
    std::array<std::byte*, 3> pointers;
};
using HostKernel = std::function<void(const HostArguments&)>;

/// A program that is ready to launch.
struct BuiltProgram {
    std::vector<protocol::Signature> signatures;
    std::vector<cl::Kernel> kernels; ///< By signature. One with a `splitObstacle` takes only its own arguments.
    bool prints = false;
    bool asWritten = false;
    std::string log = {}; ///< Filled only for a program built as written, or for a macro query.

    /// Keyed by their modes. Kept because PoCL reads a sampler while a kernel runs, but holds no reference to it.
    std::map<std::tuple<bool, cl_addressing_mode, cl_filter_mode>, cl::Sampler> samplers = {};

    /// The build for splitting of a driver's program, if it came with this one.
    std::shared_ptr<BuiltProgram> forSplitting = {};

    /// By signature, if they run in place of `kernels`. One call does the work of a whole range.
    std::vector<HostKernel> hostKernels = {};
};

/// Builds a program of the job API twice: unchanged, for the user's own errors and the signatures, and then rewritten
/// for splitting. A hit in the cache in `cacheFolder` replaces both builds. For the driver's, see DriverProgram.h.
/// Throws an exception whose message is the build log.
BuiltProgram compile(const Driver& driver, const protocol::ProgramSource& source, DeviceMacros& macros,
                     const std::string& cacheFolder);

} // namespace jcl::executor
