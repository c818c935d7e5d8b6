#include <jcl/plan/commands/TrackedCommand.h>

namespace jcl::plan {

void TrackedCommand::rename(const std::map<BufferId, BufferId>& names) {
    if (names.empty())
        return;
    const auto change = [&](BufferId& buffer) {
        if (const auto found = names.find(buffer); found != names.end())
            buffer = found->second;
    };
    const auto changeAll = [&]<class One>(One& one) {
        if constexpr (std::is_same_v<One, RunJob>) {
            auto call = std::make_shared<KernelCall>(*one.call);
            for (CallArgument& argument : call->arguments)
                change(argument.access.buffer);
            for (Reducing::Object& object : call->reducing.objects)
                change(object.buffer);
            one.call = std::move(call);
        } else if constexpr (std::is_same_v<One, CopyBuffers>) {
            for (CopyBuffers::Piece& piece : one.pieces) {
                change(piece.from);
                change(piece.to);
            }
        } else if constexpr (std::is_same_v<One, CopyBox>) {
            change(one.from);
            change(one.to);
        } else {
            change(one.buffer);
        }
    };
    std::visit(changeAll, command);
}

void TrackedCommand::narrow(const KernelCall& narrowed) {
    std::shared_ptr<const KernelCall>& own = std::get<RunJob>(command).call;
    auto call = std::make_shared<KernelCall>(narrowed);
    for (std::size_t i = 0; i < call->arguments.size(); ++i)
        call->arguments[i].access.buffer = own->arguments[i].access.buffer;
    own = std::move(call);
}

} // namespace jcl::plan
