#pragma once

namespace Poco::Util { // NOLINT(readability-identifier-naming): not ours
class OptionSet;
} // namespace Poco::Util

namespace jcl::settings {

/// Adds a flag for each setting of the worker, or else of a client.
void addOptions(Poco::Util::OptionSet& options, bool worker);

} // namespace jcl::settings
