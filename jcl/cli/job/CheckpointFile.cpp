#include <jcl/cli/job/CheckpointFile.h>
#include <jcl/data/DataFile.h>

namespace jcl::cli {

CheckpointFile::CheckpointFile(const std::string& path) : _file(path, checkpointFormat) {
    for (std::uint64_t left = _file.number(); left > 0; --left) {
        std::string& value = identity[_file.text()];
        value = _file.text();
    }
    state.rounds = _file.number();
    state.periodicSaves = _file.number();
    if (_file.number() != 0)
        state.until = {_file.number() != 0, _file.text()};
    state.isFinished = _file.number() != 0;
    for (std::uint64_t left = _file.number(); left > 0; --left) {
        std::span<const std::byte>& bytes = buffers[_file.text()];
        bytes = _file.bytes(_file.number());
    }
    _file.finish();
}

void CheckpointFile::write(data::SealedWriter& file, const RunIdentity& identity, const RunState& state,
                           const std::map<std::string, AnyBuffer>& buffers) {
    file.number(identity.size());
    for (const auto& [part, value] : identity) {
        file.text(part);
        file.text(value);
    }
    file.number(state.rounds);
    file.number(state.periodicSaves);
    file.number(state.until ? 1 : 0);
    if (state.until) {
        file.number(state.until->met ? 1 : 0);
        file.text(state.until->text);
    }
    file.number(state.isFinished ? 1 : 0);
    file.number(buffers.size());
    for (const auto& [name, buffer] : buffers) {
        const std::size_t size = buffer.size() * buffer.elementType().size;
        file.text(name);
        file.number(size);
        data::forEachPiece(size, std::bind_front(&AnyBuffer::readBytes, buffer),
                           [&](std::span<const std::byte> piece, std::size_t) { file.bytes(piece); });
    }
}

} // namespace jcl::cli
