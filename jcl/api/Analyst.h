#pragma once

#include <jcl/access/Analysis.h>

namespace jcl::detail {

/// Of a program that devices read as these preprocessed texts. Their summaries come from the cache, or else from jclc,
/// as a process of its own. If that is missing or fails, the analysis has a doubt that says so.
std::shared_ptr<const access::Analysis> analysisOf(const std::vector<std::string>& texts, const std::string& options,
                                                   const source::LineMap& lines, const std::string& cacheFolder);

} // namespace jcl::detail
