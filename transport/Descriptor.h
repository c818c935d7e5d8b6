#pragma once

#include <utility>

#include <unistd.h>

namespace jcl::transport {

/// Owns a file descriptor.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : _number(number) {}
    Descriptor(Descriptor&& other) noexcept : _number(other.release()) {}
    Descriptor& operator=(Descriptor other) noexcept {
        std::swap(_number, other._number);
        return *this;
    }
    ~Descriptor() {
        if (_number >= 0)
            close(_number);
    }

    explicit operator bool() const { return _number >= 0; }
    [[nodiscard]] int get() const { return _number; }
    int release() { return std::exchange(_number, -1); }

private:
    int _number;
};

} // namespace jcl::transport
