#pragma once

#include <jcl/access/Analysis.h>

namespace jcl::detail {

/// The analysis of a program whose readings are these texts. Their summaries come from the cache, or else from jclc,
/// run as a child process. If jclc is missing or fails, the analysis says so in `whyUnknown`.
///
/// An application may build dozens of programs that gain nothing from this. So after its first, jclc is tried at a
/// low priority, unless the result `isAwaited`.
std::shared_ptr<const access::Analysis> analysisOf(const std::vector<std::string>& texts, const std::string& options,
                                                   const source::LineMap& lines, const std::string& cacheFolder,
                                                   bool isAwaited);

} // namespace jcl::detail
