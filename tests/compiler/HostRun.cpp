#include <tests/compiler/HostRun.h>

#include <jcl/compiler/Clang.h>
#include <tests/support/TempFolder.h>

#include <dlfcn.h>

#include <map>
#include <stdexcept>
#include <tuple>

namespace jcl::test {
namespace {

// Pointers are made up: buffer k begins at (k + 1) << 50, and each access asks for the real place.
constexpr const char* hostMacros = R"(
    typedef unsigned long size_t;
    typedef unsigned uint;
    typedef unsigned short ushort;
    typedef unsigned char uchar;
    size_t ids[7][3];
    void* (*locate)(const void* place, size_t size, int writes);
    int overflows;
    long overflowed(long x, long y, char op, char bits) {
        overflows = 1;
        return op >> 1 == 1 ? (size_t)x + y : op >> 1 == 2 ? (size_t)x - y : (size_t)x * y;
    }
    #define fixed static const
#define kernel
    #define global
    #define get_global_id(d) ids[0][d]
    #define get_local_id(d) ids[1][d]
    #define get_group_id(d) ids[2][d]
    #define get_global_size(d) ids[3][d]
    #define get_local_size(d) ids[4][d]
    #define get_global_offset(d) ids[5][d]
    static long least(long x, long y) { return x < y ? x : y; }
    static long most(long x, long y) { return x < y ? y : x; }
    #define min(x, y) (__typeof__(+(x)))least(x, y)
    #define max(x, y) (__typeof__(+(x)))most(x, y)
    static int clamp(int x, int low, int high) { return least(most(x, low), high); }
    static uint abs(int x) { return most(x, -(long)x); }
    static int mad24(int x, int y, int z) { return x * y + z; }
    #define read(p) (*(__typeof__(p))locate(p, sizeof *(p), 0))
    #define write(p, v) (*(__typeof__(p))locate(p, sizeof *(p), 1) = (v))
    static uint read4(size_t i, int* p) { uint* v = locate(p + 4 * i, 16, 0); return v[0] + v[1] + v[2] + v[3]; }
    static void write2(size_t i, int* p, int v) { int* q = locate(p + 2 * i, 8, 1); q[0] = q[1] = v; }
    static void count(int* p) { locate(p, 4, 0); ++*(uint*)locate(p, 4, 1); }
)";

HostRun* current = nullptr;
HostRun::Access item{};

void* locate(const void* place, std::size_t size, int writes) {
    static std::array<int, 4> nowhere;
    const auto address = reinterpret_cast<std::uint64_t>(place);
    const std::uint64_t buffer = (address >> 50) - 1;
    const std::uint64_t begin = address & ((1ULL << 50) - 1);
    if (buffer >= RandomKernel::buffers || begin + size > RandomKernel::ints * sizeof(int)) {
        current->strays = true;
        return (nowhere = {}).data();
    }
    current->accesses.push_back({item.item, item.step, buffer, begin, begin + size, writes != 0});
    return reinterpret_cast<char*>(current->contents[buffer].data()) + begin;
}

HostRun runOne(void* library, const RandomKernel& kernel) {
    using Extent = protocol::NdRange::Extent;
    const auto symbol = [&]<class T>(const std::string& name, T* /*type*/) {
        return reinterpret_cast<T*>(dlsym(library, name.c_str()));
    };
    auto* const function =
        symbol(kernel.name,
               static_cast<void (*)(std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t, int, int)>(nullptr));
    Extent* const ids = symbol("ids", static_cast<Extent*>(nullptr));
    int& overflows = *symbol("overflows", static_cast<int*>(nullptr)) = 0;
    *symbol("locate", static_cast<decltype(&locate)*>(nullptr)) = locate;
    const protocol::NdRange& range = kernel.range;
    const auto pointer = [&](std::size_t i) { return (kernel.bufferOf[i] + 1) << 50; };
    HostRun run;
    current = &run;
    ids[3] = range.size;
    ids[4] = range.hasGroup() ? range.group : Extent{1, 1, 1};
    ids[5] = range.offset;
    for (item.item = 0; item.item < range.items(); ++item.item) {
        for (std::size_t d = 0, rest = item.item; d < 3; rest /= range.size[d++]) {
            const std::uint64_t id = rest % range.size[d];
            std::tie(ids[0][d], ids[1][d], ids[2][d]) =
                std::tuple(id + range.offset[d], id % ids[4][d], id / ids[4][d]);
        }
        item.step = item.item / range.itemsPerStep();
        function(pointer(0), pointer(1), pointer(2), pointer(3), kernel.n, kernel.m);
    }
    run.overflows = overflows != 0;
    current = nullptr;
    return run;
}

} // namespace

Contents firstContents() {
    Contents contents;
    for (std::size_t k = 0; k < contents.size(); ++k) {
        for (std::size_t i = 0; i < RandomKernel::ints; ++i)
            contents[k].push_back(static_cast<int>(k + 1 < contents.size() ? (i * 7919) + (k * 104729) : i * 37 % 101));
    }
    return contents;
}

bool HostRun::races() const {
    std::map<std::pair<std::size_t, std::uint64_t>, std::size_t> writers;
    for (const bool writes : {true, false}) {
        for (const Access& access : accesses) {
            for (std::uint64_t byte = access.begin; byte < access.end && access.writes == writes; ++byte) {
                const auto writer = writes ? writers.try_emplace({access.buffer, byte}, access.item).first
                                           : writers.find({access.buffer, byte});
                if (writer != writers.end() && writer->second != access.item)
                    return true;
            }
        }
    }
    return false;
}

std::vector<HostRun> runOnHost(std::span<const RandomKernel> kernels) {
    const TempFolder folder;
    const std::string path = folder.path() / "kernels.so";
    std::string text = hostMacros;
    for (const RandomKernel& kernel : kernels)
        text += kernel.text;
    void* library =
        compiler::runClang(
            {"-x", "c", "-w", "-shared", "-fPIC", "-ftrapv", "-ftrapv-handler=overflowed", "-o", path, "-"}, text)
            ? dlopen(path.c_str(), RTLD_NOW)
            : nullptr;
    if (library == nullptr)
        throw std::runtime_error("the kernels do not build as C");
    std::vector<HostRun> runs;
    for (const RandomKernel& kernel : kernels)
        runs.push_back(runOne(library, kernel));
    dlclose(library);
    return runs;
}

} // namespace jcl::test
