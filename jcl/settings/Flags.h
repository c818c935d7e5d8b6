#pragma once

namespace Poco::Util { // NOLINT(readability-identifier-naming): not ours
class OptionSet;
} // namespace Poco::Util

namespace jcl::settings {

/// Adds a flag for each setting that the worker reads, or if `worker` is false, that a client reads.
void addOptions(Poco::Util::OptionSet& options, bool worker);

} // namespace jcl::settings
