#pragma once

#include <jcl/Program.h>
#include <jcl/protocol/ProgramSource.h>
#include <jcl/source/Generator.h>

#include <future>
#include <map>
#include <mutex>

namespace jcl::access {
class Analysis;
}

namespace jcl::detail {

/// The programs that have been generated from one, and its analysis.
struct Generated {
    std::mutex mutex;
    std::map<source::ReductionTerms, Program> programs;
    std::map<std::string, source::StepNeeds> needs; ///< By function.
    std::shared_future<std::shared_ptr<const access::Analysis>> analysis;
};

/// The program whose includes are already in place.
Program makeProgram(std::string name, source::Expanded expanded);

/// One that JCL has generated. Its own code has no bearing on the traits.
Program makeProgram(std::string name, source::Expanded expanded, protocol::SourceTraits traits);

/// What it was made from.
source::Expanded writtenOf(const Program& program);

} // namespace jcl::detail
