#include <jcl/system/Fork.h>

#include <pthread.h>

namespace jcl::system {
namespace {

std::uint64_t forks = 0; // the number of forks that have led to this process

} // namespace

ForkDetector::ForkDetector() : _forks(forks) {
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

bool ForkDetector::isInChild() const {
    return _forks != forks;
}

} // namespace jcl::system
