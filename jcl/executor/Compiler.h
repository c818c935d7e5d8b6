#pragma once

#include <jcl/executor/DeviceMacros.h>
#include <jcl/protocol/ProgramSource.h>
#include <jcl/protocol/Signature.h>
#include <map>

namespace jcl::executor {

/// A program that is ready to launch.
struct BuiltProgram {
    std::vector<protocol::Signature> signatures;
    std::vector<cl::Kernel> kernels; ///< For each signature the rewritten kernel; with a `splitObstacle`, the original.
    bool prints = false;
    bool asWritten = false;
    std::string log = {}; ///< Only of a program as written, or of a query for macros.

    /// By their modes. They stay, since PoCL reads a sampler while its kernel runs, and holds no reference to it.
    std::map<std::tuple<bool, cl_addressing_mode, cl_filter_mode>, cl::Sampler> samplers = {};
};

/// Builds a program twice: as it is, for the user's own errors and the signatures, then rewritten for splitting. The
/// cache in `cacheFolder` spares both. A program as written is built once. Throws an exception whose
/// message is the log.
BuiltProgram compile(const Driver& driver, const protocol::ProgramSource& source, DeviceMacros& macros,
                     const std::string& cacheFolder);

} // namespace jcl::executor
