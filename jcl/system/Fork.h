#pragma once

#include <cstdint>
#include <memory>

namespace jcl::system {

/// Tells the process that made it from one that was forked since, and so has none of its threads.
class ForkDetector {
public:
    ForkDetector();
    [[nodiscard]] bool isInChild() const;

private:
    std::uint64_t _forks;
};

/// For an object whose destructor waits for its threads: a forked child never destroys it.
template <class Object, class... Arguments> std::shared_ptr<Object> makeThreaded(Arguments&&... arguments) {
    return {new Object(std::forward<Arguments>(arguments)...), [detector = ForkDetector()](const Object* object) {
                if (!detector.isInChild())
                    delete object;
            }};
}

} // namespace jcl::system
