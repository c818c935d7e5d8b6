#pragma once

#include <jcl/access/Summary.h>

namespace jcl::detail {

/// The summary of a program whose includes are in place: from the cache, or else from jclc, as a process of its own. If
/// that is missing or fails, the summary has a doubt that says so.
access::Summary summaryOf(const std::string& text, const std::string& options, const std::string& cacheFolder);

} // namespace jcl::detail
