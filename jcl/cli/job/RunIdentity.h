#pragma once

#include <jcl/cli/job/JobFile.h>

#include <map>

namespace jcl::cli {

/// All that decides a run's results: for each part, such as "the parameter radius", its value or "#" and a hash. Where
/// the files lie and how the JSON is laid out do not count.
using RunIdentity = std::map<std::string, std::string>;

/// The part that stands for what a buffer has loaded.
std::string inputPartOf(const std::string& buffer);

/// Call before anything runs.
RunIdentity identityOf(const JobFile& file);

/// A list of what differs, as a phrase. Empty if nothing does.
std::string differences(const RunIdentity& then, const RunIdentity& now);

} // namespace jcl::cli
