#pragma once

#include <array>

namespace jcl::system {

/// A pipe through which this process can end another that has agreed to it, even one that is stopped or another user's.
class KillSwitch {
public:
    /// If there is no descriptor left, both ends are -1.
    KillSwitch();
    KillSwitch(const KillSwitch&) = delete;
    KillSwitch& operator=(const KillSwitch&) = delete;
    ~KillSwitch();

    /// The other process must hold both, so that this one's exit does not end it.
    [[nodiscard]] const std::array<int, 2>& ends() const { return _ends; }

    /// In the other process, with the first end. Returns false if it fails.
    [[nodiscard]] static bool agree(int end);

    /// Once it returns, the other process runs no more of its code.
    void pull() const;

private:
    std::array<int, 2> _ends{-1, -1};
};

} // namespace jcl::system
