#pragma once

#include <stdexcept>

namespace jcl::transport {

/// The error for a key, an address or a socket that cannot be used. The message says which.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace jcl::transport
