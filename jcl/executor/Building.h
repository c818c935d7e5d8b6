#pragma once

#include <jcl/Error.h>
#include <jcl/executor/Driver.h>
#include <jcl/protocol/Signature.h>

#include <functional>
#include <span>

namespace jcl::executor {

// The calls of a driver's compiler. A failure is a BuildError whose message is the log.

/// The driver refuses the options.
class OptionsError : public BuildError {
public:
    using BuildError::BuildError;
};

std::string logOf(const Driver& driver, const cl::Program& program);
/// Throws what a failed call means. The program may be null.
[[noreturn]] void throwLog(const Driver& driver, const cl::Program& program, const cl::Error& error);
/// Calls `attempt` again if it has only lost a race for the driver's cache.
cl::Program patiently(const Driver& driver, const std::function<cl::Program()>& attempt);

cl::Program build(const Driver& driver, cl::Program program, const std::string& options);
cl::Program buildText(const Driver& driver, const std::string& text, const std::string& options);

/// Runs one work-item, whose first argument is a buffer like `result`, and waits for its contents.
void runForBytes(const Driver& driver, cl::Kernel kernel, std::span<std::byte> result);

/// In the driver's order.
std::vector<cl::Kernel> kernelsOf(cl::Program program);
/// The text, changed where the driver could not otherwise build it with -cl-kernel-arg-info.
std::string describable(const Driver& driver, const std::string& text);
/// Of a kernel that was built with -cl-kernel-arg-info.
protocol::Signature signatureOf(const Driver& driver, const cl::Kernel& kernel);

} // namespace jcl::executor
