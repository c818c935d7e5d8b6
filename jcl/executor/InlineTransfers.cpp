#include <jcl/executor/InlineTransfers.h>

#include <jcl/system/Memory.h>

#include <bit>
#include <cstring>

namespace jcl::executor {

using Step = ComputeQueue::Step;

namespace {

/// The byte, the row and the slice at which an offset lies.
std::array<std::size_t, 3> originOf(std::size_t offset, const protocol::Box::Pitches& pitches) {
    const std::size_t inSlice = offset % std::max<std::size_t>(pitches[1], 1);
    const std::size_t row = std::max<std::size_t>(pitches[0], 1);
    return {inSlice % row, inSlice / row, offset / std::max<std::size_t>(pitches[1], 1)};
}

} // namespace

InlineTransfers::Rest InlineTransfers::write(const WindowPointer& window, const protocol::Strided& bytes,
                                             std::span<const std::byte> data) {
    std::ignore = existing(window).offsetOf(bytes.hull());
    const std::size_t size = data.size();
    if (size != bytes.size())
        throw DeviceError("a transfer came without its bytes");
    if (window->shared) {
        window->scatter({bytes}, data.data());
        return std::nullopt;
    }
    const auto slot = _staging.slot();
    std::memcpy(slot.get(), data.data(), size);
    return Step{[window, bytes, slot](const cl::CommandQueue& queue, Events* events) {
        window->enqueueWrite(queue, {bytes}, slot.get(), false, added(events));
    }};
}

InlineTransfers::Rest InlineTransfers::read(const WindowPointer& window, const protocol::Strided& bytes, Reader reader,
                                            protocol::Completion& completion) {
    const std::size_t offset = existing(window).offsetOf(bytes.hull());
    const std::size_t size = bytes.size();
    if (window->shared) {
        std::vector<std::byte> packed(bytes.isPlain() ? 0 : size);
        if (!packed.empty())
            window->gather({bytes}, packed.data());
        reader({packed.empty() ? window->shared.get() + offset : packed.data(), size}, completion);
        return std::nullopt;
    }
    const auto slot = _staging.slot();
    return Step{.enqueue =
                    [window, bytes, slot](const cl::CommandQueue& queue, Events* events) {
                        window->enqueueRead(queue, {bytes}, slot.get(), false, added(events));
                    },
                .finish = [slot, size, reader = std::move(reader)](
                              protocol::Completion& ended) { reader({slot.get(), size}, ended); }};
}

InlineTransfers::Rest InlineTransfers::copy(const WindowPointer& from, const WindowPointer& to,
                                            const protocol::Copy& copy) {
    const std::size_t source = existing(from).offsetOf(copy.bytes);
    const std::size_t destination = existing(to).offsetOf(copy.destination());
    const std::size_t size = copy.bytes.size();
    if (to->shared && copy.box.exists())
        copy.box.copy(from->shared.get() + source, to->shared.get() + destination);
    else if (to->shared)
        std::memmove(to->shared.get() + destination, from->shared.get() + source, size);
    if (to->shared)
        return std::nullopt;
    if (const protocol::Box& box = copy.box; box.size[1] > 1 && box.size[2] == 1) {
        // NVIDIA's driver wants a whole pitch to follow the start of the last row, so that row goes alone.
        return Step{[=](const cl::CommandQueue& queue, Events* events) {
            const std::uint64_t rows = box.size[1] - 1;
            queue.enqueueCopyBufferRect(from->buffer, to->buffer, originOf(source, {box.from[0], SIZE_MAX}),
                                        originOf(destination, {box.to[0], SIZE_MAX}), {box.size[0], rows, 1},
                                        box.from[0], 0, box.to[0], 0);
            queue.enqueueCopyBuffer(from->buffer, to->buffer, source + (rows * box.from[0]),
                                    destination + (rows * box.to[0]), box.size[0], nullptr, added(events));
        }};
    }
    if (copy.box.exists() && copy.box.bytes() > copy.box.size[0]) {
        return Step{[=, box = copy.box](const cl::CommandQueue& queue, Events* events) {
            queue.enqueueCopyBufferRect(from->buffer, to->buffer, originOf(source, box.from),
                                        originOf(destination, box.to), box.size, box.from[0], box.from[1], box.to[0],
                                        box.to[1], nullptr, added(events));
        }};
    }
    return Step{[=](const cl::CommandQueue& queue, Events* events) {
        queue.enqueueCopyBuffer(from->buffer, to->buffer, source, destination, size, nullptr, added(events));
    }};
}

bool InlineTransfers::suitsDriver(const protocol::Fill& fill) {
    const std::size_t period = fill.pattern.size();
    return std::has_single_bit(period) && period <= 128 && fill.bytes.isPlain() &&
           (fill.bytes.begin | fill.bytes.length) % period == 0;
}

InlineTransfers::Rest InlineTransfers::fill(const WindowPointer& window, const protocol::Fill& fill) {
    const std::size_t offset = existing(window).offsetOf(fill.bytes.hull());
    if (window->shared) {
        for (std::uint64_t row = 0; row < fill.bytes.count; ++row)
            system::fillMemory({window->shared.get() + offset + (row * fill.bytes.pitch), fill.bytes.length},
                               fill.pattern);
        return std::nullopt;
    }
    return Step{[window, offset, fill](const cl::CommandQueue& queue, Events* events) {
        // NVIDIA's driver truncates a fill's offset and size to signed 32 bits, so later pieces use sub-buffers.
        constexpr std::uint64_t most = 1 << 30;
        for (std::uint64_t at = offset, end = offset + fill.bytes.size(); at < end;) {
            const std::uint64_t origin = at - (at % most);
            const std::uint64_t size = std::min(origin + most, end) - at;
            const std::uint64_t first = window->bytes.begin + origin;
            const cl::Buffer piece =
                origin == 0 ? window->buffer : window->viewOf({first, window->bytes.begin + at + size});
            cl_event event = nullptr;
            const cl_int status = clEnqueueFillBuffer(queue(), piece(), fill.pattern.data(), fill.pattern.size(),
                                                      at - origin, size, 0, nullptr, events ? &event : nullptr);
            at += size;
            if (status != CL_SUCCESS)
                throw cl::Error(status, "clEnqueueFillBuffer");
            if (events != nullptr)
                events->emplace_back(event);
        }
    }};
}

} // namespace jcl::executor
