#include <jcl/executor/Window.h>

#include <cstring>

namespace jcl::executor {
namespace {

using protocol::Strided;

/// Calls `visitor(const Strided&, std::size_t done)` for the pieces of a portion, with offsets in the window.
template <class Visitor> void visitPieces(const Window& window, const Portion& portion, Visitor visitor) {
    Strided all = portion.all;
    all.begin = window.offsetOf(all.hull());
    if (portion.packed.empty() || portion.packed.end > all.size())
        throw DeviceError("a transfer reaches outside its bytes");
    std::size_t done = 0;
    all.visitWithin(all.hullOf(portion.packed), [&](const Strided& piece) {
        visitor(piece, done);
        done += piece.size();
    });
}

/// Calls `plain(offset, size, done)` or `rectangle(origin, region, rows, done)` for the commands that move a portion.
template <class Plain, class Rect>
void visitCommands(const Window& window, const Portion& portion, Plain plain, Rect rect) {
    visitPieces(window, portion, [&](const Strided& piece, std::size_t done) {
        // NVIDIA's driver wants a whole pitch to follow the start of a rectangle's last row, so that row goes alone.

        plain(piece.row(piece.count - 1).begin, piece.length, done + piece.size() - piece.length);
        if (!piece.isPlain())
            rect(std::array<std::size_t, 3>{piece.begin % piece.pitch, piece.begin / piece.pitch, 0},
                 std::array<std::size_t, 3>{piece.length, piece.count - 1, 1}, piece, done);
    });
}

} // namespace

void Window::gather(const Portion& portion, std::byte* to) const {
    visitPieces(*this, portion, [&](const Strided& piece, std::size_t done) {
        for (std::uint64_t row = 0; row < piece.count; ++row)
            std::memcpy(to + done + (row * piece.length), shared.get() + piece.row(row).begin, piece.length);
    });
}

void Window::scatter(const Portion& portion, const std::byte* from) const {
    visitPieces(*this, portion, [&](const Strided& piece, std::size_t done) {
        for (std::uint64_t row = 0; row < piece.count; ++row)
            std::memcpy(shared.get() + piece.row(row).begin, from + done + (row * piece.length), piece.length);
    });
}

void Window::enqueueRead(const cl::CommandQueue& queue, const Portion& portion, std::byte* to, bool blocking,
                         cl::Event* event) const {
    const cl_bool waits = blocking ? CL_TRUE : CL_FALSE;
    visitCommands(
        *this, portion,
        [&](std::size_t offset, std::size_t size, std::size_t done) {
            queue.enqueueReadBuffer(buffer, waits, offset, size, to + done, nullptr, event);
        },
        [&](const auto& origin, const auto& region, const Strided& rows, std::size_t done) {
            queue.enqueueReadBufferRect(buffer, waits, origin, {}, region, rows.pitch, 0, rows.length, 0, to + done,
                                        nullptr, event);
        });
}

void Window::enqueueWrite(const cl::CommandQueue& queue, const Portion& portion, const std::byte* from, bool blocking,
                          cl::Event* event) const {
    const cl_bool waits = blocking ? CL_TRUE : CL_FALSE;
    visitCommands(
        *this, portion,
        [&](std::size_t offset, std::size_t size, std::size_t done) {
            queue.enqueueWriteBuffer(buffer, waits, offset, size, from + done, nullptr, event);
        },
        [&](const auto& origin, const auto& region, const Strided& rows, std::size_t done) {
            queue.enqueueWriteBufferRect(buffer, waits, origin, {}, region, rows.pitch, 0, rows.length, 0, from + done,
                                         nullptr, event);
        });
}

} // namespace jcl::executor
