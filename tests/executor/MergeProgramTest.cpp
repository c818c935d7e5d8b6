#include <jcl/executor/Launcher.h>
#include <jcl/executor/MergeProgram.h>
#include <jcl/executor/Staging.h>
#include <jcl/protocol/Bytes.h>
#include <tests/support/Seeds.h>

#include <gmock/gmock.h>

#include <cstring>
#include <random>

namespace jcl::executor {
namespace {

using protocol::Combiner;
using protocol::LaunchArgument;
using protocol::MergedElement;

class MergePrograms : public testing::Test {
protected:
    WindowPointer windowOf(const std::string& bytes) {
        WindowPointer window = _staging.allocate({{1}, {0, bytes.size()}});
        std::memcpy(window->shared.get(), bytes.data(), bytes.size());
        return window;
    }

    static std::string contentsOf(const WindowPointer& window) {
        return {reinterpret_cast<const char*>(window->shared.get()), window->bytes.size()};
    }

    void run(BuiltProgram& program, const std::string& name, std::uint64_t items,
             const std::vector<std::uint64_t>& numbers, const std::vector<WindowPointer>& pointers) {
        items = (items + 31) / 32 * 32;
        const auto kernel = std::ranges::find(program.signatures, name, &protocol::Signature::name);
        protocol::Launch launch{{},
                                static_cast<std::uint64_t>(kernel - program.signatures.begin()),
                                {.size = {items, 1, 1}, .group = {32, 1, 1}},
                                {0, items},
                                {}};
        protocol::PooledVector<WindowPointer> windows(numbers.size());
        for (const std::uint64_t number : numbers)
            launch.arguments.push_back({.value = protocol::packed(number)});
        for (const WindowPointer& window : pointers) {
            launch.arguments.push_back({.kind = LaunchArgument::Kind::Window});
            launch.arguments.push_back({.value = protocol::packed(std::uint64_t{0})});
            windows.insert(windows.end(), {window, nullptr});
        }
        enqueueLaunch(driver, _queue, program, {}, launch, windows, nullptr);
        _queue.finish();
    }

    /// The counts of the changes that one program finds, and the old contents once another has applied them.
    std::pair<std::string, std::string> merged(BuiltProgram& finder, BuiltProgram& applier, MergedElement element,
                                               const std::string& old, const std::string& copy) {
        constexpr std::uint64_t blockElements = 4096;
        const std::uint64_t elements = old.size() / element.width;
        const std::uint64_t lanes = (elements + 1023) / 1024 * 32;
        const std::uint64_t valuesAt = 16 + (12 * lanes);
        const auto scan = [&](const char* kernel, std::uint64_t number, std::size_t bytes) {
            std::vector windows{windowOf(std::string(bytes, 0)), windowOf(copy)};
            if (element.combiner == Combiner::None)
                windows.push_back(windowOf(old));
            run(finder, kernel, lanes, {elements, number}, windows);
            return windows.front();
        };
        const WindowPointer record = scan("jcl_pack_changes", valuesAt, valuesAt + old.size());
        const WindowPointer target = windowOf(old);
        const auto changed = protocol::unpacked<std::uint32_t>(contentsOf(record).substr(4, 4));
        run(applier, "jcl_apply_changes", changed, {changed, valuesAt}, {record, target});
        return {contentsOf(scan("jcl_count_changes", blockElements, 8 * ((elements / blockElements) + 1))),
                contentsOf(target)};
    }

    const Driver driver{0, UINT64_MAX};

private:
    Staging _staging{driver};
    const cl::CommandQueue _queue{driver.context, driver.device};
};

TEST_F(MergePrograms, OfTheHostAndOfDevicesAgree) {
    const std::vector<MergedElement> all{{1},
                                         {16},
                                         {8, Combiner::AddFloat},
                                         {4, Combiner::Min},
                                         {2},
                                         {4},
                                         {8},
                                         {4, Combiner::Add},
                                         {4, Combiner::AddFloat},
                                         {8, Combiner::Max},
                                         {4, Combiner::UnsignedMin},
                                         {8, Combiner::UnsignedMax},
                                         {4, Combiner::And},
                                         {8, Combiner::Or},
                                         {4, Combiner::Xor}};
    for (const unsigned seed : test::seeds(4)) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const MergedElement element = all[seed % all.size()];
        const std::uint64_t elements = 280'000 + (random() % 2000);
        const auto anyByte = [&] { return static_cast<char>(random() & 0xBF); }; // so that no float is a NaN
        std::string old(elements * element.width, 0);
        std::ranges::generate(old, anyByte);
        std::string copy = old;
        for (std::uint64_t i = 0; i < elements; ++i) {
            if (element.combiner != Combiner::None)
                copy.replace(i * element.width, element.width, protocol::packed(element.identity()), 0, element.width);
            if (i / 3000 % 3 != 1 && random() % 8 == 0)
                std::generate_n(&copy[i * element.width], element.width, anyByte);
        }

        BuiltProgram host = hostMergeProgram(element);
        BuiltProgram device = buildMergeProgram(driver, element);
        const auto result = merged(host, device, element, old, copy);
        EXPECT_TRUE(merged(device, host, element, old, copy) == result);
        EXPECT_TRUE(element.combiner == Combiner::None ? result.second == copy : result.second != old);
        if (element.combiner != Combiner::None) {
            const WindowPointer target = windowOf(old);
            run(host, "jcl_combine_copy", elements, {elements}, {windowOf(copy), target});
            EXPECT_TRUE(contentsOf(target) == result.second);
        }
    }
}

TEST_F(MergePrograms, RefuseAnElementThatTheyLack) {
    for (const MergedElement element : {MergedElement{0}, {3}, {32}, {16, Combiner::Add}, {2, Combiner::Min}})
        EXPECT_THROW(hostMergeProgram(element), BuildError) << element.width;
}

} // namespace
} // namespace jcl::executor
