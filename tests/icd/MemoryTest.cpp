// Buffers and images.

#include <tests/icd/Platform.h>

#include <deque>
#include <random>
#include <span>
#include <utility>

#include <sys/mman.h>

namespace jcl::test {
namespace {

using Buffers = TwoDevices;
using Images = TwoDevices;
using Triple = std::array<std::size_t, 3>;
using testing::ElementsAre;

cl::Buffer partOf(cl::Buffer whole, std::size_t first, std::size_t count) {
    const cl_buffer_region region{first * sizeof(cl_int), count * sizeof(cl_int)};
    return whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

TEST_F(Buffers, OverlappingSubBuffersOnTwoDevicesShowInTheirOrder) {
    const cl::Buffer whole = bufferOf(Ints(1024));
    const cl::Event first = step(queues[0], partOf(whole, 0, 512), 0, 1);
    step(queues[1], partOf(whole, 256, 512), 0, 2, {first}).wait();
    Ints expected(1024);
    std::fill_n(expected.begin(), 256, 1);
    std::fill_n(expected.begin() + 256, 512, 2);
    EXPECT_EQ(contentsOf(whole), expected);
}

/// Through sockets, these go straight to and from the application's memory.
TEST_F(Buffers, LargeReadsAndWritesOfOneDeviceMixWithSmallOnesAndFills) {
    constexpr std::size_t count = 1 << 21;
    constexpr std::size_t word = sizeof(cl_int);
    context = cl::Context(devices[0]);
    queues = {cl::CommandQueue(context)};
    program = built("kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }");
    const cl::Buffer buffer(context, 0, count * word);
    Ints expected(count);
    std::mt19937 random(5); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    for (cl_int round = 0; round < 60; ++round) {
        const std::size_t first = random() % (count / 2);
        const std::size_t size = 1 + (random() % (round % 7 < 5 ? count / 2 : 5000));
        const std::span part = std::span(expected).subspan(first, size);
        Ints values = counting(size, round);
        if (round % 4 == 0) {
            queues[0].enqueueWriteBuffer(buffer, CL_TRUE, first * word, size * word, values.data());
            std::ranges::copy(values, part.begin());
            std::ranges::fill(values, -1); // the memory is the application's again
        } else if (round % 4 == 1) {
            cl::KernelFunctor<cl::Buffer>(program, "twice")({queues[0], first, size, cl::NullRange}, buffer);
            std::ranges::for_each(part, [](cl_int& value) { value *= 2; });
        } else if (round % 4 == 2) {
            queues[0].enqueueFillBuffer(buffer, round, first * word, ((size / 8) + 1) * word);
            std::ranges::fill(part.first((size / 8) + 1), round);
        } else {
            queues[0].enqueueReadBuffer(buffer, CL_TRUE, first * word, size * word, values.data());
            ASSERT_TRUE(std::ranges::equal(values, part)) << "round " << round;
        }
    }
    EXPECT_TRUE(contentsOf(buffer) == expected);
}

/// Random commands on both queues, each after the one before, beside the same on plain vectors.
class RandomCommands : public TwoDevices, public testing::WithParamInterface<unsigned> {
protected:
    static constexpr std::size_t row = 32; // the least alignment of a sub-buffer
    static constexpr std::size_t word = sizeof(cl_int);

    std::size_t below(std::size_t limit) { return random() % limit; }

    /// Rows of the buffer taken as two halves of `rows` rows, or of twice as many that are half as long.
    struct Rectangle {
        Triple origin;
        std::size_t pitch;
        std::size_t slice;

        [[nodiscard]] std::size_t at(std::size_t x, std::size_t y, std::size_t z) const {
            return (origin[0] + (x * word) + ((origin[1] + y) * pitch) + ((origin[2] + z) * slice)) / word;
        }
    };
    Rectangle place(const Triple& size, std::size_t pitch) {
        const std::size_t slice = count * word / 2;
        return {
            {word * below(((pitch - size[0]) / word) + 1), below((slice / pitch) - size[1] + 1), below(3 - size[2])},
            pitch,
            slice};
    }
    static void copyRows(const Ints& from, const Rectangle& source, Ints& to, const Rectangle& target,
                         const Triple& size) {
        for (std::size_t i = 0; i < size[0] / word * size[1] * size[2]; ++i) {
            const Triple p{i % (size[0] / word), i / (size[0] / word) % size[1], i / (size[0] / word) / size[1]};
            to.at(target.at(p[0], p[1], p[2])) = from.at(source.at(p[0], p[1], p[2]));
        }
    }

    void rectangle(const cl::CommandQueue& queue, std::size_t a, std::size_t b) {
        const Triple size{word * (1 + below(row)), 1 + below(count / row / 4), 1 + below(2)};
        const Rectangle one = place(size, row * word);
        const Rectangle two = place(size, (a == b ? 1 : 1 + below(2)) * row * word);
        if (const std::size_t kind = below(3); kind == 0) {
            const Ints& host = kept.emplace_back(counting(count, static_cast<cl_int>(below(9999))));
            queue.enqueueWriteBufferRect(buffers[a], CL_FALSE, one.origin, two.origin, size, one.pitch, one.slice,
                                         two.pitch, two.slice, host.data(), &after, &done);
            copyRows(host, two, models[a], one, size);
        } else if (kind == 1) {
            queue.enqueueReadBufferRect(buffers[a], CL_FALSE, one.origin, two.origin, size, one.pitch, one.slice,
                                        two.pitch, two.slice, read.emplace_back(count).data(), &after, &done);
            copyRows(models[a], one, expected.emplace_back(count), two, size);
        } else {
            Ints marks(count);
            copyRows(Ints(count, 1), one, marks, one, size);
            Ints shared(count);
            copyRows(marks, two, shared, two, size);
            const bool overlaps = a == b && shared != Ints(count);
            EXPECT_CODE(overlaps ? CL_MEM_COPY_OVERLAP : CL_SUCCESS,
                        queue.enqueueCopyBufferRect(buffers[a], buffers[b], one.origin, two.origin, size, one.pitch,
                                                    one.slice, two.pitch, two.slice, &after, &done));
            if (!overlaps)
                copyRows(models[a], one, models[b], two, size);
        }
    }

    void command(const cl::CommandQueue& queue, std::size_t a, std::size_t b) {
        const std::size_t first = row * below(count / row);
        const std::size_t size = 1 + below(count - first);
        const auto value = static_cast<cl_int>(below(9999));
        const std::span model = std::span(models[a]).subspan(first, size);
        switch (below(9)) {
        case 0:
            queue.enqueueWriteBuffer(buffers[a], CL_FALSE, first * word, size * word,
                                     kept.emplace_back(counting(size, value)).data(), &after, &done);
            std::ranges::copy(kept.back(), model.begin());
            break;
        case 1:
            queue.enqueueReadBuffer(partOf(buffers[a], first, size), CL_FALSE, 0, size * word,
                                    read.emplace_back(size).data(), &after, &done);
            expected.emplace_back(model.begin(), model.end());
            break;
        case 2:
            queue.enqueueFillBuffer(buffers[a], value, first * word, size * word, &after, &done);
            std::ranges::fill(model, value);
            break;
        case 3:
            if (const std::size_t at = below(count - size + 1); a != b || at + size <= first || first + size <= at) {
                queue.enqueueCopyBuffer(buffers[a], buffers[b], first * word, at * word, size * word, &after, &done);
                std::ranges::copy(model, &models[b][at]);
            }
            break;
        case 4: {
            auto* mapped = static_cast<cl_int*>(queue.enqueueMapBuffer(buffers[a], CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                                       first * word, size * word, &after));
            EXPECT_TRUE(std::ranges::equal(std::span(mapped, size), model));
            mapped[size / 2] = model[size / 2] = value;
            queue.enqueueUnmapMemObject(buffers[a], mapped, nullptr, &done);
            break;
        }
        case 5:
            queue.enqueueMigrateMemObjects({buffers[a]}, below(2) * CL_MIGRATE_MEM_OBJECT_HOST, &after, &done);
            break;
        case 6:
            done = step(queue, partOf(buffers[a], first, size), -1, value, after);
            std::ranges::transform(model, model.begin(), [&](cl_int x) { return value - x; });
            break;
        default:
            rectangle(queue, a, b);
        }
    }

    std::mt19937 random{GetParam()};
    const std::size_t count = GetParam() % 3 == 0 ? 1 << 17 : 1024;
    std::vector<Ints> models{counting(count), Ints(count), counting(count, 7)};
    Ints lent = models[2];
    std::vector<cl::Buffer> buffers{
        bufferOf(models[0]), {context, 0, count* word}, {context, CL_MEM_USE_HOST_PTR, count* word, lent.data()}};
    std::deque<Ints> kept;
    std::deque<Ints> read;
    std::deque<Ints> expected;
    std::vector<cl::Event> after;
    cl::Event done;
};

TEST_P(RandomCommands, GiveWhatVectorsGive) {
    for (int i = 0; i < 200; ++i) {
        const std::size_t a = below(3);
        const std::size_t b = below(3);
        command(queues[below(2)], a, b);
        if (done() != nullptr)
            after = {std::exchange(done, {})};
    }
    cl::Event::waitForEvents(after);
    EXPECT_TRUE(read == expected);
    for (std::size_t i = 0; i < buffers.size(); ++i)
        EXPECT_TRUE(contentsOf(buffers[i]) == models[i]) << i;
}
INSTANTIATE_TEST_SUITE_P(Seeds, RandomCommands, testing::Range(0U, 18U));

TEST_F(Buffers, LargeTransfersGoInPieces) {
    const Ints values = counting(9'000'001);
    const cl::Buffer buffer(context, 0, values.size() * sizeof(cl_int));
    queues[1].enqueueWriteBuffer(buffer, CL_FALSE, 0, values.size() * sizeof(cl_int), values.data());
    step(queues[1], buffer, 1, 5).wait();
    EXPECT_TRUE(contentsOf(buffer) == counting(values.size(), 5));
}

TEST_F(Buffers, AWriteWaitsForTheReadThatFillsItsSource) {
    const cl::Buffer from = bufferOf(counting(100'000));
    const cl::Buffer to = bufferOf(Ints(100'000));
    Ints between(100'000);
    step(queues[0], from, 1, 1);
    queues[0].enqueueReadBuffer(from, CL_FALSE, 0, between.size() * sizeof(cl_int), between.data());
    queues[0].enqueueWriteBuffer(to, CL_FALSE, 0, between.size() * sizeof(cl_int), between.data());
    EXPECT_TRUE(contentsOf(to) == counting(100'000, 1));
}

TEST_F(Buffers, AMapOfTheApplicationsMemoryLiesInIt) {
    Ints own = counting(64);
    const cl::Buffer buffer(context, CL_MEM_USE_HOST_PTR, sizeof(cl_int) * 64, own.data());
    step(queues[0], buffer, 1, 3);
    void* mapped = queues[0].enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ, 8, 248);
    EXPECT_EQ(mapped, &own[2]);
    EXPECT_EQ(own.back(), 66);
    EXPECT_EQ(buffer.getInfo<CL_MEM_MAP_COUNT>(), 1U);
    queues[0].enqueueUnmapMemObject(buffer, mapped);
    EXPECT_CODE(CL_INVALID_VALUE, queues[0].enqueueUnmapMemObject(buffer, mapped));
    queues[0].finish();
}

TEST_F(Buffers, DestructorsComeLastFirstOnceNoCommandNeedsIt) {
    static std::vector<int> calls;

    cl::UserEvent dependencies(context);
    {
        cl::Buffer buffer = bufferOf({1});
        buffer.setDestructorCallback([](cl_mem, void*) { calls.push_back(1); });
        buffer.setDestructorCallback([](cl_mem, void*) { calls.push_back(2); });
        step(queues[0], buffer, 1, 1, {dependencies});
    }
    EXPECT_TRUE(calls.empty());
    dependencies.setStatus(CL_COMPLETE);
    queues[0].finish();
    EXPECT_THAT(calls, ElementsAre(2, 1));
}

TEST_F(Buffers, ADestructorComesAfterTheKernelThatUsesAPart) {
    static cl::Event running;
    static cl_int seen = CL_QUEUED;
    {
        cl::Buffer whole = bufferOf({3});
        whole.setDestructorCallback([](cl_mem, void*) { seen = running.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(); });
        running =
            cl::KernelFunctor<cl::Buffer, cl_uint>(program, "spin")({queues[0], 1}, partOf(whole, 0, 1), 50'000'000);
    }
    queues[0].finish();
    EXPECT_EQ(seen, CL_COMPLETE);
}

TEST_F(Buffers, ReadOnlyMemoryOfTheApplicationsIsNeverWritten) {
    static const std::array<cl_int, 1024> constants{7}; // in pages that are protected
    const cl::Context alone(devices[0]);
    cl::CommandQueue queue(alone);
    const cl::Program copier(alone, "kernel void copy(global int* from, global int* to) { *to = *from; }");
    copier.build();
    const cl::Buffer from(alone, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, sizeof constants,
                          const_cast<cl_int*>(constants.data()));
    const cl::Buffer to(alone, 0, sizeof(cl_int));
    cl::KernelFunctor<cl::Buffer, cl::Buffer>(copier, "copy")({queue, 1}, from, to);
    queue.finish();
    queue.enqueueUnmapMemObject(from, queue.enqueueMapBuffer(from, CL_TRUE, CL_MAP_READ, 0, sizeof constants));
    for (const cl::Buffer& buffer : {from, to}) {
        cl_int value = 0;
        queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof value, &value);
        EXPECT_EQ(value, 7);
    }
}

TEST_F(Buffers, TravelOnlyWhereTouched) {
    constexpr std::size_t half = 1 << 20;
    constexpr std::size_t count = half / sizeof(cl_int);
    auto* memory = static_cast<cl_int*>(mmap(nullptr, 2 * half, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    ASSERT_EQ(mprotect(memory + count, half, PROT_READ | PROT_WRITE), 0); // sending the first half would be fatal
    {
        const cl::Buffer buffer(context, CL_MEM_USE_HOST_PTR, 2 * half, memory);
        for (cl::CommandQueue& queue : queues)
            cl::KernelFunctor<cl::Buffer, cl_uint, cl_uint>(program, "affine")({queue, count, count, cl::NullRange},
                                                                               buffer, 2, 3)
                .wait();
        Ints values(count);
        queues[0].enqueueReadBuffer(buffer, CL_TRUE, half, half, values.data());
        EXPECT_THAT(values, testing::Each(9));
    }
    munmap(memory, 2 * half);
}

TEST_F(Buffers, WrongCallsAreRefusedAtOnce) {
    const cl::Buffer buffer = bufferOf(Ints(64), CL_MEM_HOST_READ_ONLY | CL_MEM_READ_ONLY);
    Ints host(64);
    EXPECT_CODE(CL_INVALID_VALUE, queues[0].enqueueReadBuffer(buffer, CL_TRUE, SIZE_MAX - 3, 8, host.data()));
    EXPECT_CODE(CL_INVALID_OPERATION, queues[0].enqueueWriteBuffer(buffer, CL_TRUE, 0, 8, host.data()));
    EXPECT_CODE(CL_INVALID_VALUE, queues[0].enqueueReadBufferRect(buffer, CL_TRUE, Triple{0, SIZE_MAX / 8, 0}, Triple{},
                                                                  Triple{16, 1, 1}, 0, 0, 0, 0, host.data()));
    EXPECT_CODE(CL_MEM_COPY_OVERLAP, queues[0].enqueueCopyBuffer(buffer, partOf(buffer, 0, 32), 4, 0, 8));
    const bool lenient = devices[0].getInfo<CL_DEVICE_VENDOR>().starts_with("NVIDIA");
    EXPECT_CODE(lenient ? CL_SUCCESS : CL_MISALIGNED_SUB_BUFFER_OFFSET, partOf(buffer, 1, 1));
    EXPECT_CODE(CL_INVALID_BUFFER_SIZE, cl::Buffer(context, CL_MEM_READ_WRITE, SIZE_MAX));
    EXPECT_CODE(CL_INVALID_CONTEXT, queues[0].enqueueFillBuffer(cl::Buffer(cl::Context(devices[0]), 0, 4), 1, 0, 4));
}

const char* const imageKernels = R"(
    typedef const sampler_t Sampler;
    kernel void shift(read_only image2d_t from, Sampler sampler, write_only image2d_t to) {
        const int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagei(to, at, read_imagei(from, sampler, at + (int2)(1, 0)) + 100);
    }
    kernel void layers(read_only image1d_array_t rows, read_only image2d_array_t planes, read_only image3d_t block,
                       read_only image1d_buffer_t line, global int* out) {
        out[0] = read_imagei(rows, (int2)(2, 1)).x;
        out[1] = read_imagei(planes, (int4)(1, 0, 1, 0)).x;
        out[2] = read_imagei(block, (int4)(1, 1, 1, 0)).x;
        out[3] = read_imagei(line, 3).x;
    })";
const cl::ImageFormat fourInts(CL_RGBA, CL_SIGNED_INT32);

TEST_F(Images, FollowTheirWritersFromDeviceToDevice) {
    Ints padded = counting(4 * 4 * 2); // three pixels and a gap in each row
    const cl::Image2D first(context, CL_MEM_COPY_HOST_PTR, fourInts, 3, 2, 64, padded.data());
    const cl::Image2D second(context, 0, fourInts, 3, 2);
    const cl::Sampler sampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    cl::KernelFunctor<cl::Image2D, cl::Sampler, cl::Image2D> shift(built(imageKernels), "shift");
    const auto reds = [&](const cl::Image2D& image) {
        std::array<cl_int, 24> all{};
        queues[0].enqueueReadImage(image, CL_TRUE, Triple{}, Triple{3, 2, 1}, 0, 0, all.data());
        return Ints{all[0], all[4], all[8], all[12], all[16], all[20]};
    };

    const cl::Event shifted = shift({queues[0], {3, 2}}, first, sampler, second);
    shift({queues[1], shifted, {3, 2}}, second, sampler, first).wait();
    EXPECT_THAT(reds(first), ElementsAre(208, 208, 208, 224, 224, 224));

    queues[0].enqueueFillImage(first, cl_int4{{7, 7, 7, 7}}, Triple{1, 0, 0}, Triple{1, 2, 1});
    shift({queues[0], {3, 1}}, first, sampler, second); // its second row stays
    EXPECT_THAT(reds(second), ElementsAre(107, 308, 308, 120, 124, 124));
    queues[0].enqueueCopyImage(second, first, Triple{0, 1, 0}, Triple{2, 0, 0}, Triple{1, 1, 1});
    shift({queues[0], {3, 2}}, first, sampler, second);
    EXPECT_THAT(reds(second), ElementsAre(107, 220, 220, 107, 324, 324));
}

TEST_F(Images, ASamplerHoldsForAllOfALongKernel) {
    Ints pixel{9, 9, 9, 9};
    const cl::Image2D image(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, fourInts, 1, 1, 0, pixel.data());
    cl::KernelFunctor<cl::Image2D, cl::Sampler, cl::Buffer> beyond(built(R"(
        kernel void beyond(read_only image2d_t image, sampler_t sampler, global int* sum) {
            for (int i = 1; i <= 100000; ++i) *sum += read_imagei(image, sampler, (int2)(i, 0)).x;
        })"),
                                                                   "beyond");
    std::vector<cl::Buffer> sums;
    sums.reserve(40);
    for (int i = 0; i < 40; ++i)
        beyond({queues[0], 1}, image,
               {context, CL_FALSE,
                static_cast<cl_addressing_mode>(i % 2 == 0 ? CL_ADDRESS_CLAMP : CL_ADDRESS_CLAMP_TO_EDGE),
                CL_FILTER_NEAREST},
               sums.emplace_back(bufferOf({0})));
    for (int i = 0; i < 40; ++i)
        EXPECT_THAT(contentsOf(sums[i]), ElementsAre(i % 2 * 900'000));
}

TEST_F(Images, WorkOnAPartOfACpu) {
    if (devices[0].getInfo<CL_DEVICE_PARTITION_MAX_SUB_DEVICES>() < 2)
        GTEST_SKIP() << "the device cannot be cut";
    const std::array<cl_device_partition_property, 4> one{CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    std::vector<cl::Device> parts;
    devices[0].createSubDevices(one.data(), &parts);
    context = cl::Context(parts);
    cl::CommandQueue queue(context);
    Ints pixels = counting(8);
    const cl::Image2D first(context, CL_MEM_COPY_HOST_PTR, fourInts, 2, 1, 0, pixels.data());
    const cl::Image2D second(context, 0, fourInts, 2, 1);
    cl::KernelFunctor<cl::Image2D, cl::Sampler, cl::Image2D>(built(imageKernels), "shift")(
        {queue, {2, 1}}, first, {context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST}, second);
    queue.enqueueReadImage(second, CL_TRUE, Triple{}, Triple{2, 1, 1}, 0, 0, pixels.data());
    EXPECT_THAT(pixels, ElementsAre(104, 105, 106, 107, 104, 105, 106, 107));
}

TEST_F(Images, OfEveryTypeReachKernels) {
    Ints pixels = counting(4 * 8);
    const cl::Image1DArray rows(context, CL_MEM_COPY_HOST_PTR, fourInts, 2, 4, 0, pixels.data());
    const cl::Image2DArray planes(context, CL_MEM_COPY_HOST_PTR, fourInts, 2, 2, 2, 0, 0, pixels.data());
    const cl::Image3D block(context, 0, fourInts, 2, 2, 2);
    const cl::Buffer buffer = bufferOf(pixels);
    queues[0].enqueueCopyBufferToImage(buffer, block, 0, Triple{}, Triple{2, 2, 2});
    step(queues[0], buffer, 1, 1000);
    const cl::Buffer out = bufferOf(Ints(4));
    cl::KernelFunctor<cl::Image1DArray, cl::Image2DArray, cl::Image3D, cl::Image1DBuffer, cl::Buffer>(
        built(imageKernels), "layers")({queues[0], 1}, rows, planes, block,
                                       cl::Image1DBuffer(context, 0, fourInts, 8, buffer), out);
    EXPECT_THAT(contentsOf(out), ElementsAre(24, 20, 28, 1012));
}

TEST_F(Images, AMapHasThePitchOfTheApplicationsMemory) {
    std::vector<cl_uchar> own(12 * 2);
    const cl::Image2D image(context, CL_MEM_USE_HOST_PTR, {CL_BGRA, CL_UNORM_INT8}, 2, 2, 12, own.data());
    queues[0].enqueueFillImage(image, cl_float4{{2, 0.5F, -1, 0.2F}}, Triple{}, Triple{2, 2, 1});
    std::size_t pitch = 0;
    auto* mapped = static_cast<cl_uchar*>(
        queues[0].enqueueMapImage(image, CL_TRUE, CL_MAP_WRITE, Triple{1, 0, 0}, Triple{1, 2, 1}, &pitch, nullptr));
    EXPECT_EQ(mapped, &own[4]);
    EXPECT_EQ(pitch, 12U);
    mapped[pitch] = 9;
    queues[0].enqueueUnmapMemObject(image, mapped);
    std::array<cl_uchar, 8> row{};
    queues[0].enqueueReadImage(image, CL_TRUE, Triple{0, 1, 0}, Triple{2, 1, 1}, 0, 0, row.data());
    EXPECT_THAT(row, ElementsAre(0, 128, 255, 51, 9, 128, 255, 51));
    EXPECT_CODE(CL_INVALID_VALUE,
                queues[0].enqueueReadImage(image, CL_TRUE, Triple{0, 1, 0}, Triple{2, 2, 1}, 0, 0, row.data()));
}

} // namespace
} // namespace jcl::test
