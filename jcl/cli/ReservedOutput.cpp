#include <jcl/cli/ReservedOutput.h>

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace jcl::cli {
namespace {

[[noreturn]] void fail() {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

} // namespace

ReservedOutput::ReservedOutput() : _file(::fdopen(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w")) {
    if (!_file)
        fail();
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

ReservedOutput::~ReservedOutput() {
    std::fclose(_file);
}

void ReservedOutput::print(const std::string& text) const {
    if (std::fputs(text.c_str(), _file) < 0 || std::fflush(_file) != 0)
        fail();
}

} // namespace jcl::cli
