#include <jcl/engine/HostLink.h>

#include <jcl/system/Memory.h>

namespace jcl::engine {

void HostLink::send(protocol::Batch batch) {
    if (!_thread)
        return;
    _thread->post([this, instructions = std::move(batch.instructions)] {
        std::vector<protocol::Completion> completions;
        for (const protocol::Instruction& instruction : instructions) {
            if (const auto* fill = std::get_if<protocol::Fill>(&instruction.operation))
                system::fillMemory({fill->host, fill->bytes.size()}, fill->pattern);
            else if (const auto* copy = std::get_if<protocol::Copy>(&instruction.operation);
                     copy != nullptr && copy->box.exists())
                copy->box.copy(copy->source, copy->host);
            else if (copy != nullptr)
                system::copyMemory(copy->host, {copy->source, copy->bytes.size()});
            completions.push_back({instruction.id});
        }
        _listener.ended(std::move(completions));
    });
}

void HostLink::take(protocol::InstructionId turn, std::function<void()> work) {
    _thread->post([this, turn, work = std::move(work)] {
        work();
        _listener.ended({{turn}});
    });
}

} // namespace jcl::engine
