#pragma once

#include <jcl/Grid.h>
#include <jcl/cli/Outcome.h>
#include <jcl/cli/Progress.h>

#include <map>

namespace jcl::cli {

/// Whether the file is meant as a job that `Job::save` wrote, by its name or its first bytes.
bool isSavedJob(const std::string& path);

/// Runs a job, and saves the buffers that `saves` names by their arguments' names or numbers.
Outcome runSavedJob(const Job& job, const Grid& grid, const std::map<std::string, std::string>& saves, bool checks,
                    Progress& progress);

} // namespace jcl::cli
