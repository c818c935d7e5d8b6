#pragma once

/// \file
/// What the commands print about devices, for people and as JSON.

#include <jcl/Report.h>

#include <string>
#include <vector>

namespace jcl::cli {

/// What `jcl run` did.
struct Outcome {
    Report report;
    double seconds;                 ///< From the first submit until the results were home.
    std::vector<std::string> saved; ///< The files written.
};

std::string devicesText(const std::vector<Device>& devices);
std::string devicesJson(const std::vector<Device>& devices);
std::string outcomeText(const Outcome& outcome);
std::string outcomeJson(const Outcome& outcome);

} // namespace jcl::cli
