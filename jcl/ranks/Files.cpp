// Replaces the C library's calls that change files. Only the first rank makes them, and the others get its result.

#undef _FORTIFY_SOURCE // which would define some of these functions

#include <jcl/protocol/Bytes.h>
#include <jcl/ranks/Process.h>
#include <jcl/ranks/RankConsensus.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <cstring>

namespace jcl::ranks {
namespace {

std::atomic<bool> anyChanged = false;

/// Calls `change`, which returns -1 and sets errno if it fails, on the first rank only. That rank first waits for all
/// the others, since they may still be reading the file.
template <class Change> int onFirstRank(const char* verb, const char* object, Change change) {
    const Caller who = caller();
    if (who == Caller::Other)
        return change();
    anyChanged = true;
    if (who == Caller::OtherThread)
        return isFirstRank() ? change() : 0;
    const std::string purpose = std::string(verb) + " '" + (object != nullptr ? object : "") + "'";
    RankConsensus::get().exchange(purpose, {});
    std::array<int, 2> outcome{};
    if (const transport::Unreplicated scope; isFirstRank())
        outcome = {change(), errno};
    outcome = protocol::unpacked<decltype(outcome)>(
        RankConsensus::get().exchange(purpose, protocol::packed(outcome)).front());
    errno = outcome[1];
    return outcome[0];
}

/// Waits for the first rank, whose writes must be done before another rank reads a file.
void catchUpWithFiles() {
    if (anyChanged && caller() == Caller::MainThread)
        RankConsensus::get().agreeOn("a look at a file", {});
}

/// Whether `file` is the /dev/null that replaces a file here. Calls such as fchmod would change it, or fail on it.
bool isPlaceholder(int file) {
    struct stat status{};
    return !isFirstRank() && caller() != Caller::Other && fstat(file, &status) == 0 && S_ISCHR(status.st_mode) &&
           status.st_rdev == makedev(1, 3);
}

/// An in-memory file with a copy of `original`, or empty if `original` is -1. Closes `original`.
int privateFile(int flags, int original) {
    const int file = memfd_create("copy", (flags & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0);
    while (sendfile(file, original, nullptr, 1 << 30) > 0) {
    }
    close(original);
    lseek(file, 0, SEEK_SET);
    fcntl(file, F_SETFL, flags & O_APPEND);
    return file;
}

int randomFile(int flags) {
    std::string bytes(1 << 16, '\0');
    const ssize_t count = getrandom(bytes.data(), bytes.size(), 0);
    const int file = privateFile(flags, -1);
    std::ignore = pwrite(file, bytes.data(), std::max<ssize_t>(count, 0), 0);
    return file;
}

bool isSpecial(std::string_view path) {
    return (path.starts_with("/dev/") && !path.starts_with("/dev/shm/")) || path.starts_with("/proc/") ||
           path.starts_with("/sys/");
}

/// Ranks other than the first write to /dev/null, or to a private copy if the file is also opened for reading.
int openAlike(int folder, const char* path, int flags, mode_t mode) {
    const auto real = [&](int how) { return JCL_REAL(openat)(folder, path, how, mode); };
    const Caller who = path != nullptr ? caller() : Caller::Other;
    if (who == Caller::MainThread && (std::strcmp(path, "/dev/urandom") == 0 || std::strcmp(path, "/dev/random") == 0))
        return randomFile(flags);
    if (who == Caller::Other || isSpecial(path) || (flags & O_TMPFILE) == O_TMPFILE)
        return real(flags);
    if ((flags & O_ACCMODE) == O_RDONLY && (flags & O_CREAT) == 0) {
        catchUpWithFiles();
        return real(flags);
    }
    int file = onFirstRank("a write to", path, [&] { return real(flags); });
    const int error = errno;
    const bool reads = (flags & O_ACCMODE) != O_WRONLY;
    if (file >= 0 && !isFirstRank())
        file = reads ? privateFile(flags, (flags & O_TRUNC) == 0 ? real(O_RDONLY) : -1)
                     : JCL_REAL(openat)(AT_FDCWD, "/dev/null", O_WRONLY | (flags & O_CLOEXEC));
    if (reads && who == Caller::MainThread)
        RankConsensus::get().exchange("the copying of a file", {});
    errno = error;
    return file;
}

int flagsOf(std::string_view mode) {
    mode = mode.substr(0, mode.find(','));
    const auto has = [&](char letter) { return mode.find(letter) != std::string_view::npos; };
    const int access = has('+') ? O_RDWR : has('r') ? O_RDONLY : O_WRONLY;
    return access | (has('w') ? O_CREAT | O_TRUNC : 0) | (has('a') ? O_CREAT | O_APPEND : 0) | (has('x') ? O_EXCL : 0) |
           (has('e') ? O_CLOEXEC : 0);
}

/// Calls `make`, which fills in `name`, on the first rank, and copies the name to the other ranks.
template <class Make> int uniquely(char* name, Make make) {
    const int result = onFirstRank("the making of", name, make);
    if (caller() == Caller::MainThread)
        RankConsensus::get().exchange("the making of a name", name).front().copy(name, std::strlen(name));
    return result;
}

mode_t modeIn(int flags, std::va_list rest) {
    return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

} // namespace
} // namespace jcl::ranks

using namespace jcl::ranks; // NOLINT(google-build-using-namespace): the C library's names are global

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,readability-identifier-naming)

JCL_INSTEAD int open(const char* path, int flags, ...) {
    std::va_list rest;
    va_start(rest, flags);
    const mode_t mode = modeIn(flags, rest);
    va_end(rest);
    return openAlike(AT_FDCWD, path, flags, mode);
}

JCL_INSTEAD int openat(int folder, const char* path, int flags, ...) {
    std::va_list rest;
    va_start(rest, flags);
    const mode_t mode = modeIn(flags, rest);
    va_end(rest);
    return openAlike(folder, path, flags, mode);
}

JCL_INSTEAD int __open_2(const char* path, int flags) {
    return openAlike(AT_FDCWD, path, flags, 0);
}

JCL_INSTEAD int creat(const char* path, mode_t mode) {
    return openAlike(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

JCL_INSTEAD FILE* fopen(const char* path, const char* mode) {
    if (caller() == Caller::Other)
        return JCL_REAL(fopen)(path, mode);
    const int file = openAlike(AT_FDCWD, path, flagsOf(mode), 0666);
    return file < 0 ? nullptr : fdopen(file, mode);
}

JCL_INSTEAD FILE* freopen(const char* path, const char* mode, FILE* stream) {
    if (caller() == Caller::Other || path == nullptr)
        return JCL_REAL(freopen)(path, mode, stream);
    const int file = openAlike(AT_FDCWD, path, flagsOf(mode), 0666);
    if (file < 0)
        return nullptr;
    std::string plain = mode;
    std::erase(plain, 'x');
    stream = JCL_REAL(freopen)(("/proc/self/fd/" + std::to_string(file)).c_str(), plain.c_str(), stream);
    close(file);
    return stream;
}

JCL_INSTEAD int mkostemp(char* name, int flags) {
    const int file = uniquely(name, [&] { return JCL_REAL(mkostemp)(name, flags); });
    return file < 0 || isFirstRank() || caller() == Caller::Other ? file : privateFile(flags, -1);
}

JCL_INSTEAD int mkstemp(char* name) {
    return mkostemp(name, 0);
}

JCL_INSTEAD char* mkdtemp(char* name) {
    return uniquely(name, [&] { return JCL_REAL(mkdtemp)(name) != nullptr ? 0 : -1; }) == 0 ? name : nullptr;
}

JCL_INSTEAD int stat(const char* path, struct stat* status) {
    catchUpWithFiles();
    return JCL_REAL(stat)(path, status);
}

JCL_INSTEAD int stat64(const char* path, struct stat64* status) {
    catchUpWithFiles();
    return JCL_REAL(stat64)(path, status);
}

// Libraries that were built for glibc before 2.33, such as conda's libstdc++, call these instead.
JCL_INSTEAD int __xstat(int /*version*/, const char* path, struct stat* status) {
    return stat(path, status);
}

JCL_INSTEAD int __xstat64(int /*version*/, const char* path, struct stat64* status) {
    return stat64(path, status);
}

JCL_INSTEAD int fsync(int file) {
    return isPlaceholder(file) ? 0 : JCL_REAL(fsync)(file);
}

JCL_INSTEAD int fdatasync(int file) {
    return isPlaceholder(file) ? 0 : JCL_REAL(fdatasync)(file);
}

JCL_INSTEAD int ftruncate(int file, off_t size) {
    return isPlaceholder(file) ? 0 : JCL_REAL(ftruncate)(file, size);
}

JCL_INSTEAD int posix_fallocate(int file, off_t offset, off_t size) {
    return isPlaceholder(file) ? 0 : JCL_REAL(posix_fallocate)(file, offset, size);
}

JCL_INSTEAD int fchmod(int file, mode_t mode) {
    return isPlaceholder(file) ? 0 : JCL_REAL(fchmod)(file, mode);
}

JCL_INSTEAD int fchown(int file, uid_t owner, gid_t group) {
    return isPlaceholder(file) ? 0 : JCL_REAL(fchown)(file, owner, group);
}

JCL_INSTEAD int futimens(int file, const timespec* times) {
    return isPlaceholder(file) ? 0 : JCL_REAL(futimens)(file, times);
}

JCL_INSTEAD int futimes(int file, const timeval* times) {
    return isPlaceholder(file) ? 0 : JCL_REAL(futimes)(file, times);
}

// Offsets have 64 bits with or without the suffix, so these are aliases.
JCL_INSTEAD [[gnu::alias("open")]] int open64(const char*, int, ...);
JCL_INSTEAD [[gnu::alias("openat")]] int openat64(int, const char*, int, ...);
JCL_INSTEAD [[gnu::alias("__open_2")]] int __open64_2(const char*, int);
JCL_INSTEAD [[gnu::alias("creat")]] int creat64(const char*, mode_t);
JCL_INSTEAD [[gnu::alias("fopen")]] FILE* fopen64(const char*, const char*);
JCL_INSTEAD [[gnu::alias("freopen")]] FILE* freopen64(const char*, const char*, FILE*);
JCL_INSTEAD [[gnu::alias("mkostemp")]] int mkostemp64(char*, int);
JCL_INSTEAD [[gnu::alias("ftruncate")]] int ftruncate64(int, off64_t);
JCL_INSTEAD [[gnu::alias("posix_fallocate")]] int posix_fallocate64(int, off64_t, off64_t);
JCL_INSTEAD [[gnu::alias("mkstemp")]] int mkstemp64(char*);

JCL_INSTEAD int rename(const char* from, const char* to) {
    return onFirstRank("a renaming to", to, [&] { return JCL_REAL(rename)(from, to); });
}

JCL_INSTEAD int renameat(int fromFolder, const char* from, int toFolder, const char* to) {
    return onFirstRank("a renaming to", to, [&] { return JCL_REAL(renameat)(fromFolder, from, toFolder, to); });
}

JCL_INSTEAD int link(const char* from, const char* to) {
    return onFirstRank("a link at", to, [&] { return JCL_REAL(link)(from, to); });
}

JCL_INSTEAD int symlink(const char* from, const char* to) {
    return onFirstRank("a link at", to, [&] { return JCL_REAL(symlink)(from, to); });
}

JCL_INSTEAD int remove(const char* path) {
    return onFirstRank("the removal of", path, [&] { return JCL_REAL(remove)(path); });
}

JCL_INSTEAD int unlink(const char* path) {
    return onFirstRank("the removal of", path, [&] { return JCL_REAL(unlink)(path); });
}

JCL_INSTEAD int unlinkat(int folder, const char* path, int flags) {
    return onFirstRank("the removal of", path, [&] { return JCL_REAL(unlinkat)(folder, path, flags); });
}

JCL_INSTEAD int rmdir(const char* path) {
    return onFirstRank("the removal of", path, [&] { return JCL_REAL(rmdir)(path); });
}

JCL_INSTEAD int mkdir(const char* path, mode_t mode) {
    return onFirstRank("the making of", path, [&] { return JCL_REAL(mkdir)(path, mode); });
}

JCL_INSTEAD int mkdirat(int folder, const char* path, mode_t mode) {
    return onFirstRank("the making of", path, [&] { return JCL_REAL(mkdirat)(folder, path, mode); });
}

JCL_INSTEAD int system(const char* command) {
    return onFirstRank("the command", command, [&] { return JCL_REAL(system)(command); });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,readability-identifier-naming)
