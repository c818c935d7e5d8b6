#pragma once

#include <stdexcept>

namespace jcl::transport {

/// A key, an address or a socket cannot be used. The message names it.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace jcl::transport
