// Replaces the C library's clocks and sources of random seeds, so that every rank's main thread reads the same values.

#include <jcl/protocol/Bytes.h>
#include <jcl/ranks/Process.h>
#include <jcl/ranks/RankConsensus.h>

#include <sys/random.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <random>

namespace jcl::ranks {
namespace {

constexpr std::int64_t billion = 1'000'000'000;

template <class T> T agreed(const char* purpose, T own) {
    return caller() == Caller::MainThread
               ? protocol::unpacked<T>(RankConsensus::get().agreeOn(purpose, protocol::packed(own)))
               : own;
}

std::int64_t nanosecondsOn(clockid_t clock) {
    timespec now{};
    JCL_REAL(clock_gettime)(clock, &now);
    return (now.tv_sec * billion) + now.tv_nsec;
}

/// How much longer this machine has been up than the first rank's. Programs pass deadlines on the clocks that count
/// from boot to the Linux kernel, so those clocks must keep this machine's origin.
std::int64_t uptimeOffset() {
    static const std::int64_t difference = [] {
        utsname names{};
        uname(&names);
        const std::string machine = names.nodename;
        const bool same = RankConsensus::get().agreeOn("the name of the machine", machine) == machine;
        const std::int64_t first = agreed("a reading of the clock", nanosecondsOn(CLOCK_MONOTONIC));
        return same ? 0 : nanosecondsOn(CLOCK_MONOTONIC) - first;
    }();
    return difference;
}

bool countsFromBoot(clockid_t clock) {
    return clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_MONOTONIC_COARSE ||
           clock == CLOCK_BOOTTIME;
}

pid_t programsId = 0; // the pid that all ranks report; 0 until the program calls getpid

} // namespace
} // namespace jcl::ranks

using namespace jcl::ranks; // NOLINT(google-build-using-namespace): the C library's names are global

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

JCL_INSTEAD int clock_gettime(clockid_t clock, timespec* now) {
    const int result = JCL_REAL(clock_gettime)(clock, now);
    if (result != 0 || caller() != Caller::MainThread)
        return result;
    const std::int64_t start = countsFromBoot(clock) ? uptimeOffset() : 0;
    const std::string purpose = "a reading of clock " + std::to_string(std::max(clock, -1));
    const std::int64_t time = start + agreed(purpose.c_str(), nanosecondsOn(clock) - start);
    *now = {time / billion, time % billion};
    return 0;
}

JCL_INSTEAD int gettimeofday(timeval* now, void* zone) {
    const int result = JCL_REAL(gettimeofday)(now, zone);
    *now = agreed("gettimeofday", *now);
    return result;
}

JCL_INSTEAD time_t time(time_t* copy) {
    const time_t now = agreed("time", JCL_REAL(time)(nullptr));
    return copy != nullptr ? *copy = now : now;
}

JCL_INSTEAD clock_t clock() {
    return agreed("clock", JCL_REAL(clock)());
}

JCL_INSTEAD int timespec_get(timespec* now, int base) {
    const int result = JCL_REAL(timespec_get)(now, base);
    *now = agreed("timespec_get", *now);
    return result;
}

JCL_INSTEAD ssize_t getrandom(void* bytes, size_t size, unsigned flags) {
    const ssize_t count = JCL_REAL(getrandom)(bytes, size, flags);
    if (count < 0 || caller() != Caller::MainThread)
        return count;
    auto* text = static_cast<char*>(bytes);
    const std::string purpose = "a call for " + std::to_string(size) + " random bytes";
    return static_cast<ssize_t>(
        RankConsensus::get().agreeOn(purpose, {text, static_cast<size_t>(count)}).copy(text, size));
}

JCL_INSTEAD int getentropy(void* bytes, size_t size) {
    const int result = JCL_REAL(getentropy)(bytes, size);
    return result == 0 && caller() == Caller::MainThread && getrandom(bytes, size, 0) < 0 ? -1 : result;
}

/// libstdc++ would use a processor instruction, whose result differs among ranks.
[[gnu::visibility("default")]] std::random_device::result_type std::random_device::_M_getval() {
    result_type value = 0;
    std::ignore = getrandom(&value, sizeof value, 0);
    return value;
}

JCL_INSTEAD pid_t getpid() {
    const pid_t own = JCL_REAL(getpid)();
    if (caller() == Caller::MainThread && programsId == 0)
        programsId = agreed("getpid", own);
    return caller() != Caller::Other && programsId != 0 ? programsId : own;
}

JCL_INSTEAD int kill(pid_t process, int signal) {
    const bool itself = caller() != Caller::Other && programsId != 0 && process == programsId;
    return JCL_REAL(kill)(itself ? JCL_REAL(getpid)() : process, signal);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
