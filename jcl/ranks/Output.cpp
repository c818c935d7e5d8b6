#include <jcl/ranks/Output.h>

#include <jcl/ranks/Process.h>
#include <jcl/ranks/RankConsensus.h>

#include <sys/mman.h>
#include <unistd.h>

namespace jcl::ranks {
namespace {

int usersErrors = STDERR_FILENO;
int unseenErrors = -1;

} // namespace

void hideErrors(int users) {
    usersErrors = users;
    unseenErrors = memfd_create("errors", MFD_CLOEXEC);
    dup2(unseenErrors, STDERR_FILENO);
}

void complain(std::string_view text) {
    constexpr off_t most = 2000;
    const off_t size = std::max<off_t>(lseek(unseenErrors, 0, SEEK_CUR), 0);
    std::string all(std::min(size, most), '\0');
    all.resize(std::max<ssize_t>(pread(unseenErrors, all.data(), all.size(), size - std::ssize(all)), 0));
    all += text;
    std::ignore = write(usersErrors, all.data(), all.size());
}

} // namespace jcl::ranks

/// Captures kernels' printf, which drivers emit with write(). The launch's completion takes it to the first rank.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
JCL_INSTEAD ssize_t write(int file, const void* bytes, size_t size) {
    if (file != STDOUT_FILENO || !jcl::ranks::isUnreplicated())
        return JCL_REAL(write)(file, bytes, size);
    jcl::ranks::RankConsensus::get().print({static_cast<const char*>(bytes), size});
    return static_cast<ssize_t>(size);
}
