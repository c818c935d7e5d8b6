#pragma once

#include <jcl/plan/geometry/Names.h>
#include <jcl/plan/geometry/StridedMap.h>
#include <jcl/protocol/Instruction.h>

namespace jcl::plan {

/// Records, for each byte of a window, the last instruction to write it and those that have read it since. A new
/// instruction's dependencies follow from these.
class Uses {
public:
    struct Use {
        InstructionId writer;
        protocol::InstructionIds readers;
        bool operator==(const Use&) const = default;
    };

    /// Calls `visitor(const Strided&, const Use&)` for each piece of the bytes.
    template <class Visitor> void visit(const Strided& bytes, Visitor visitor) const { _runs.visit(bytes, visitor); }

    /// Adds the instructions that a read or a write of the bytes must follow. Some may have ended.
    void addPredecessors(const Strided& bytes, bool writes, protocol::InstructionIds& after) const {
        visit(bytes, [&](const Strided&, const Use& use) {
            after.push_back(use.writer);
            if (writes)
                after.insert(after.end(), use.readers.begin(), use.readers.end());
        });
    }

    /// Records a read or a write. Now and then it forgets the instructions for which `isPending(id)` is false.
    template <class IsPending> void add(InstructionId id, const Strided& bytes, bool writes, IsPending isPending) {
        const auto forgetEnded = [&](Use& use) {
            use.writer = isPending(use.writer) ? use.writer : InstructionId();
            std::erase_if(use.readers, [&](InstructionId reader) { return !isPending(reader); });
        };
        _runs.update(bytes, [&](Use& use) {
            if (writes) {
                use.writer = id;
                return use.readers.clear();
            }
            if (use.readers.size() == use.readers.capacity())
                forgetEnded(use);
            use.readers.push_back(id);
        });
        _runs.tidy(forgetEnded);
    }

private:
    StridedMap<Use> _runs = StridedMap<Use>();
};

} // namespace jcl::plan
