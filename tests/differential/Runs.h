#pragma once

#include <map>
#include <string>
#include <vector>

namespace jcl::differential {

using Lines = std::vector<std::string>;

/// A way to run differential_program.
struct Way {
    std::vector<std::string> words; ///< All that goes before the seeds.
    std::map<std::string, std::string> environment;

    [[nodiscard]] std::string shellLine(unsigned first, unsigned end) const;
};

struct Outcome {
    Lines readbacks;
    std::string failure; ///< Empty if the sequence ran to its end.
    unsigned since = 0;  ///< The first seed of the process that ran it.
};

using Outcomes = std::map<unsigned, Outcome>;

/// JCL_TEST_FLAGS adds flags of the program, separated by spaces.
Way natively(const std::vector<std::string>& programFlags = {});

/// On two workers. JCL_TEST_COMMAND names another `jcl`, and JCL_TEST_VENDORS the workers' OCL_ICD_VENDORS.
Way throughJcl(const std::vector<std::string>& launchFlags, const std::vector<std::string>& programFlags = {});

/// Has an outcome for each seed: after a crash or a hang it goes on with the next. Throws if the program cannot start.
Outcomes outcomesOf(const Way& way, unsigned first, unsigned end);

} // namespace jcl::differential
