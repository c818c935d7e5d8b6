// A seeded sweep: a job that is split over real workers gives what the driver gives for the kernel as it was written.

#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>
#include <tests/support/Expect.h>
#include <tests/support/Seeds.h>

#include <array>
#include <cstdlib>
#include <random>

namespace jcl::test {
namespace {

constexpr std::size_t words = 24; // for each item

const std::string kernels = R"(
    size_t place(void) {
        return (get_global_id(2) - get_global_offset(2)) * get_global_size(1) * get_global_size(0) +
               (get_global_id(1) - get_global_offset(1)) * get_global_size(0) + get_global_id(0) - get_global_offset(0);
    }
    kernel void k(global const float* input, global uint* output, GIVEN given) {
        global uint* mine = output + 24 * place();
        float value = input[place()];
        for (uint d = 0; d < 3; ++d) {
            *mine++ = get_global_id(d);
            *mine++ = get_global_size(d);
            *mine++ = get_global_offset(d);
    #ifdef GROUPS
            *mine++ = get_local_id(d);
            *mine++ = get_local_size(d);
            *mine++ = get_group_id(d);
            *mine++ = get_num_groups(d);
    #endif
        }
    #ifdef GROUPS
        local float own[256];
        size_t count = get_local_size(0) * get_local_size(1) * get_local_size(2);
        size_t me = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
        own[me] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        given[me] = own[count - 1 - me] * 3;
        barrier(CLK_LOCAL_MEM_FENCE);
        value += given[(me + 1) % count];
    #endif
        *mine++ = get_work_dim();
        *mine = as_uint(sqrt(value) + input[place() - min(place(), (size_t)5)]);
    })";

/// JCL does not rewrite a program with this, but runs it as it was written.
const std::string asWritten = "int labelled(void) __asm(\"label\");\n";

struct Shape {
    std::vector<std::size_t> range;
    std::vector<std::size_t> offset;
    std::vector<std::size_t> group;
};

class Split : public testing::Test {
protected:
    Split() {
        for (int i = 0; i < 4; ++i)
            _cluster.add();
    }

    std::size_t pick(const std::vector<std::size_t>& choices) { return choices[_random() % choices.size()]; }

    /// The driver compiles anew for each group, so there are few.
    Shape anyShape(bool grouped) {
        const std::vector<std::vector<std::size_t>> groups{{1}, {7}, {64}, {8, 4}, {3, 1}, {2, 3, 4}};
        Shape shape{{}, {}, groups[_random() % groups.size()]};
        for (const std::size_t size : shape.group) {
            shape.range.push_back(size *
                                  (shape.group.size() == 1 ? pick({1, 2, 3, 97, 256, 1009}) : pick({1, 2, 5, 13})));
            shape.offset.push_back(pick({0, 4, 8, 1001}));
        }
        if (!grouped) {
            shape.range = std::vector<std::vector<std::size_t>>{{1},       {10007},  {65537},
                                                                {331, 67}, {64, 48}, {11, 37, 13}}[_random() % 6];
            shape.offset.resize(shape.range.size());
            shape.group.clear();
        }
        return shape;
    }

    Policy anyPolicy(std::size_t devices, std::size_t steps) {
        std::vector<double> speeds(devices);
        std::ranges::generate(speeds, [this] { return 1 + (_random() % 9); });
        return std::array{adaptive(),           even(),   proportional(),
                          proportional(speeds), chunks(), chunks(1 + (steps / pick({2, 7, 30})))}[_random() % 6];
    }

    static void set(Job& job, const std::vector<std::size_t>& v, Job& (Job::*one)(std::size_t),
                    Job& (Job::*two)(std::size_t, std::size_t),
                    Job& (Job::*three)(std::size_t, std::size_t, std::size_t)) {
        if (v.size() == 1)
            (job.*one)(v[0]);
        else if (v.size() == 2)
            (job.*two)(v[0], v[1]);
        else if (v.size() == 3)
            (job.*three)(v[0], v[1], v[2]);
    }

    /// The buffers are a little longer than the range reaches, and the kernel leaves some words alone.
    static Job jobOf(const Program& program, const Shape& shape, bool grouped) {
        std::size_t perStep = 1;
        for (std::size_t d = 0; d + 1 < shape.range.size(); ++d)
            perStep *= shape.range[d];
        std::vector<float> input((perStep * shape.range.back()) + 3);
        std::ranges::generate(input, [value = 0.F]() mutable { return value += 0.37F; });
        const auto shift = -static_cast<std::ptrdiff_t>(shape.offset.back() * perStep);
        Job job = Job(program.kernel("k"))
                      .args(in(Buffer<float>(input), slice(perStep).offset(shift).halo(5, 0)),
                            out(Buffer<std::uint32_t>(std::vector<std::uint32_t>(input.size() * words, 0xDEAD)),
                                slice(perStep * words).offset(shift * static_cast<std::ptrdiff_t>(words))),
                            grouped ? local<float>(256) : Argument(0));
        set(job, shape.range, &Job::range, &Job::range, &Job::range);
        set(job, shape.offset, &Job::offset, &Job::offset, &Job::offset);
        set(job, shape.group, &Job::group, &Job::group, &Job::group);
        return job;
    }

    void sweep(bool grouped) {
        const Grid grid = Grid::open(_cluster.options());
        const std::string text =
            (grouped ? "#define GROUPS\n#define GIVEN local float*\n" : "#define GIVEN int\n") + kernels;
        const Program split = Program::fromSource(text);
        const Program whole = Program::fromSource(asWritten + text);
        int cases = 0;
        int reallySplit = 0;
        for (const unsigned i : test::seeds(100)) {
            ++cases;
            const Shape shape = anyShape(grouped);
            const std::vector devices(grid.devices().begin(), grid.devices().begin() + 1 + (i % 4));
            const Job parts =
                jobOf(split, shape, grouped).on(devices).balance(anyPolicy(devices.size(), shape.range.back()));
            const Job reference = jobOf(whole, shape, grouped).on(devices).balance(even());
            const Report report = grid.submit(parts).get();
            const Report unsplit = grid.submit(reference).get();
            ASSERT_EQ(std::ranges::count_if(unsplit.devices(), &DeviceReport::items), 1);
            reallySplit += std::ranges::count_if(report.devices(), &DeviceReport::items) > 1 ? 1 : 0;
            ASSERT_TRUE(Buffer<std::uint32_t>(parts.buffer(1)).read() ==
                        Buffer<std::uint32_t>(reference.buffer(1)).read())
                << "case " << i << ", range " << testing::PrintToString(shape.range) << ", group "
                << testing::PrintToString(shape.group);
        }
        EXPECT_GT(reallySplit, cases / 3);
    }

private:
    launch::LocalCluster _cluster;
    std::mt19937 _random{2026};
};

TEST_F(Split, EqualsUnsplitWithGroupsLocalMemoryAndBarriers) {
    sweep(true);
}

TEST_F(Split, EqualsUnsplitForAnySizeWithNoGroup) {
    sweep(false);
}

} // namespace
} // namespace jcl::test
