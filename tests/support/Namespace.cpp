#include <tests/support/Namespace.h>

#include <cstdlib>
#include <fcntl.h>
#include <future>
#include <sched.h>
#include <system_error>
#include <unistd.h>

namespace jcl::test {
namespace {

int openOwnNamespace() {
    const int file = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        throw std::system_error(errno, std::generic_category(), "cannot open a network namespace");
    return file;
}

int moveToNewNamespace() {
    if (unshare(CLONE_NEWNET) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot make a network namespace");
    return openOwnNamespace();
}

} // namespace

Namespace::Visit::Visit(const Namespace& destination) : _home(openOwnNamespace()) {
    // The first call shows that there is a way back.
    if (setns(_home, CLONE_NEWNET) != 0 || setns(destination._file, CLONE_NEWNET) != 0) {
        const int cause = errno;
        close(_home);
        throw std::system_error(cause, std::generic_category(), "cannot enter a network namespace");
    }
}

Namespace::Visit::~Visit() {
    if (setns(_home, CLONE_NEWNET) != 0)
        std::abort(); // Whatever came next would act on the wrong network.
    close(_home);
}

Namespace::Namespace() : _file(std::async(std::launch::async, moveToNewNamespace).get()) {}

Namespace::~Namespace() {
    close(_file);
}

std::string Namespace::path() const {
    return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(_file);
}

} // namespace jcl::test
