#pragma once

#include <jcl/Error.h>
#include <jcl/executor/Driver.h>
#include <jcl/protocol/Signature.h>

#include <functional>
#include <span>

namespace jcl::executor {

// Wrappers around the vendor's compiler. A failure throws a BuildError whose message is the build log.

/// A build failure caused by the options, and not by the source.
class OptionsError : public BuildError {
public:
    using BuildError::BuildError;
};

std::string logOf(const Driver& driver, const cl::Program& program);
/// Throws the OptionsError or BuildError that describes a failed call. `program` may be null.
[[noreturn]] void throwLog(const Driver& driver, const cl::Program& program, const cl::Error& error);
/// Calls `attempt`, and retries up to four times if its failure may be a race for the driver's cache.
cl::Program retryOnCacheRace(const Driver& driver, const std::function<cl::Program()>& attempt);

cl::Program build(const Driver& driver, cl::Program program, const std::string& options);
cl::Program buildText(const Driver& driver, const std::string& text, const std::string& options);

/// Runs one work-item with a copy of `result` as its first argument, and reads that buffer back into `result`.
void runForBytes(const Driver& driver, cl::Kernel kernel, std::span<std::byte> result);

/// The program's kernels, in the driver's order.
std::vector<cl::Kernel> kernelsOf(cl::Program program);
/// Returns `text`, with a filler parameter in each kernel that has none if -cl-kernel-arg-info would otherwise fail.
std::string describable(const Driver& driver, const std::string& text);
/// The kernel must have been built with -cl-kernel-arg-info. Parameters that JCL has added are left out.
protocol::Signature signatureOf(const Driver& driver, const cl::Kernel& kernel);

} // namespace jcl::executor
