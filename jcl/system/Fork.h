#pragma once

#include <cstdint>
#include <memory>

namespace jcl::system {

/// Detects that the process has forked since construction, and that this is the child, which lacks the threads.
class ForkDetector {
public:
    ForkDetector();
    [[nodiscard]] bool isInChild() const;

private:
    std::uint64_t _forks;
};

/// Like make_shared, for an object whose destructor joins threads: a forked child, which lacks them, never destroys it.
template <class Object, class... Arguments> std::shared_ptr<Object> makeThreaded(Arguments&&... arguments) {
    return {new Object(std::forward<Arguments>(arguments)...), [detector = ForkDetector()](const Object* object) {
                if (!detector.isInChild())
                    delete object;
            }};
}

} // namespace jcl::system
