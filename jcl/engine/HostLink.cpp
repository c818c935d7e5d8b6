#include <jcl/engine/HostLink.h>
#include <jcl/protocol/Indirection.h>

#include <jcl/system/Memory.h>

namespace jcl::engine {

std::optional<protocol::Completion> HostLink::run(protocol::Instruction instruction) {
    if (const auto* copy = std::get_if<protocol::Copy>(&instruction.operation); copy != nullptr && copy->compares) {
        const bool equal = std::equal(copy->host, copy->host + copy->bytes.size(), copy->source);
        return protocol::Completion{.id = instruction.id, .error = equal ? "" : "the bytes differ"};
    }
    if (const auto* find = std::get_if<protocol::FindBounds>(&instruction.operation)) {
        _thread->post([this, id = instruction.id, find = *find] {
            _listener.ended({{.id = id, .answer = protocol::ValueBounds::of({find.host, find.size}, find.width)}});
        });
        return std::nullopt;
    }
    const auto* filled = std::get_if<protocol::Fill>(&instruction.operation);
    const protocol::Strided bytes =
        filled != nullptr ? filled->bytes : std::get<protocol::Copy>(instruction.operation).bytes;
    const auto work = [this, operation = std::move(instruction.operation)] {
        if (const auto* fill = std::get_if<protocol::Fill>(&operation)) {
            for (std::uint64_t row = 0; row < fill->bytes.count; ++row)
                system::fillMemory({fill->host + (row * fill->bytes.pitch), fill->bytes.length}, fill->pattern);
        } else if (const auto& copy = std::get<protocol::Copy>(operation); copy.box.exists()) {
            copy.box.copy(copy.source, copy.host);
        } else {
            _store->copy(copy.host, {copy.source, copy.bytes.size()});
        }
    };
    if (bytes.size() > briefBytes) {
        take(instruction.id, work);
        return std::nullopt;
    }
    work();
    return protocol::Completion{instruction.id};
}

void HostLink::take(protocol::InstructionId grant, std::function<void()> work) {
    _thread->post([this, grant, work = std::move(work)] {
        work();
        _listener.ended({{grant}});
    });
}

} // namespace jcl::engine
