#pragma once

#include <jcl/Error.h>

namespace jcl::compiler {

/// What cannot be translated, as "file:line: error: reason".
class Untranslatable : public Error {
public:
    using Error::Error;
};

} // namespace jcl::compiler
