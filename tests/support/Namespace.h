#pragma once

#include <string>

namespace jcl::test {

/// An unnamed network namespace. The kernel removes it, with its interfaces and rules, once this object and all that
/// runs in it are gone, however they end.
class Namespace {
public:
    /// While it lives, the thread that made it is in the namespace. Threads and processes that are started there, and
    /// sockets that are opened there, stay.
    class Visit {
    public:
        explicit Visit(const Namespace& destination);
        Visit(const Visit&) = delete;
        Visit& operator=(const Visit&) = delete;
        ~Visit();

    private:
        int _home;
    };

    /// Makes an empty one. Throws std::system_error without the right to.
    Namespace();
    Namespace(const Namespace&) = delete;
    Namespace& operator=(const Namespace&) = delete;
    ~Namespace();

    /// Its name for `ip`.
    [[nodiscard]] std::string path() const;

private:
    int _file;
};

} // namespace jcl::test
