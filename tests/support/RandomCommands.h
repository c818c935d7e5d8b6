#pragma once

#include <tests/support/ModelJob.h>

#include <random>
#include <vector>

namespace jcl::test {

/// Gives random commands both to a grid and to plain vectors, which say what each read must return.
class RandomCommands {
public:
    using Bytes = std::vector<std::uint8_t>;
    static constexpr std::size_t buffers = 3;

    /// The bytes [begin, end) of a buffer.
    struct Span {
        std::size_t buffer;
        std::uint64_t begin;
        std::uint64_t end;
    };

    /// Takes the commands. Its buffers start as zeros.
    class Grid {
    public:
        virtual ~Grid() = default;
        virtual void read(Span span, Bytes expected) = 0;
        virtual void write(Span span, const Bytes& bytes) = 0;
        virtual void fill(Span span, const Bytes& pattern) = 0;
        virtual void copy(Span from, Span to) = 0;
        virtual void run(const ModelJob& job, std::size_t from, std::size_t to) = 0;
    };

    /// What the grid is asked for.
    struct Limits {
        std::uint64_t size;
        bool wholes = true; ///< A device can hold a whole buffer.
        bool gaps = true;   ///< A device can hold the slices of a shape that has gaps.
        bool bytePatterns = false;
        bool copiesWithin = false;
    };

    RandomCommands(std::mt19937& random, Limits limits, Grid& grid)
        : _random(random), _limits(limits), _grid(grid), _model(buffers, Bytes(limits.size)) {}

    void next() {
        const Span span = anySpan();
        const std::uint64_t choice = below(22);
        if (choice < 3)
            read(span);
        else if (choice < 6)
            write(span);
        else if (choice < 8)
            fill(span);
        else if (choice < 11)
            copy(span);
        else
            jobs(span, choice < 20 ? 1 : 6);
    }

    /// Some bytes, and what they hold now.
    std::pair<Span, Bytes> anyBytes() {
        const Span span = anySpan();
        return {span, {at(span), at(span) + (span.end - span.begin)}};
    }

    Bytes& model(std::size_t buffer) { return _model[buffer]; }

    void readAll() {
        for (std::size_t buffer = 0; buffer < buffers; ++buffer)
            read({buffer, 0, _limits.size});
    }

private:
    std::uint64_t below(std::uint64_t limit) { return _random() % limit; }
    std::uint8_t* at(Span span) { return &_model[span.buffer][span.begin]; }

    Span anySpan() {
        const std::uint64_t begin = below(2) == 0 ? 0 : below(_limits.size);
        return {below(buffers), begin, below(2) == 0 ? _limits.size : begin + 1 + below(_limits.size - begin)};
    }

    Bytes noise(std::size_t size) {
        Bytes bytes(size);
        std::ranges::generate(bytes, [this] { return static_cast<std::uint8_t>(_random()); });
        return bytes;
    }

    void read(Span span) { _grid.read(span, {at(span), at(span) + (span.end - span.begin)}); }

    void write(Span span) {
        const Bytes bytes = noise(span.end - span.begin);
        std::ranges::copy(bytes, at(span));
        _grid.write(span, bytes);
    }

    void fill(Span span) {
        const Bytes pattern = noise(_limits.bytePatterns ? 1 : 1 + below(5));
        for (std::uint64_t i = span.begin; i < span.end; ++i)
            _model[span.buffer][i] = pattern[(i - span.begin) % pattern.size()];
        _grid.fill(span, pattern);
    }

    void copy(Span from) {
        const std::uint64_t size = from.end - from.begin;
        const std::uint64_t begin = below(_limits.size - size + 1);
        const Span to{(from.buffer + 1 + below(_limits.copiesWithin ? buffers : buffers - 1)) % buffers, begin,
                      begin + size};
        std::ranges::copy(Bytes(at(from), at(from) + size), at(to));
        _grid.copy(from, to);
    }

    /// The same job so many times, with its buffers swapped.
    void jobs(Span span, int count) {
        std::size_t from = below(buffers);
        std::size_t to = span.buffer;
        ModelJob job{span.begin, span.end, static_cast<ModelJob::Mode>(1 + below(3))};
        if (from != to) {
            job.halo = below(40);
            job.shape = static_cast<ModelJob::Shape>(_limits.gaps && below(2) == 0 ? below(5) : 0);
            if (job.shape == ModelJob::Shape::Whole && !_limits.wholes)
                job.shape = ModelJob::Shape::Wrap;
        }
        job.first /= job.planes();
        job.end = std::max(job.first + 1, job.end / job.planes());
        for (; count > 0; --count, std::swap(from, to)) {
            for (std::uint64_t id = job.first; id < job.end; ++id)
                job.run(
                    id, _limits.size, [&](std::uint64_t index) { return _model[from][index]; },
                    [&](std::uint64_t index) -> std::uint8_t& { return _model[to][index]; });
            _grid.run(job, from, to);
        }
    }

    std::mt19937& _random;
    const Limits _limits;
    Grid& _grid;
    std::vector<Bytes> _model;
};

} // namespace jcl::test
