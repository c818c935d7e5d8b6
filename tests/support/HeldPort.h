#pragma once

#include <cstdint>
#include <string>

namespace jcl::test {

/// A port on loopback that the system gives to nobody who asks for any free one, so a test that runs beside this one
/// cannot take it. A worker that names it may listen there; while none does, connections are refused.
class HeldPort {
public:
    HeldPort();
    HeldPort(const HeldPort&) = delete;
    HeldPort& operator=(const HeldPort&) = delete;
    ~HeldPort();

    [[nodiscard]] std::uint16_t number() const { return _number; }
    [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(_number); }

private:
    int _socket;
    std::uint16_t _number = 0;
};

} // namespace jcl::test
