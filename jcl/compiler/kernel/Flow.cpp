// The only file that includes LLVM's C++ headers, which are slow to compile and to lint.

#include <jcl/compiler/kernel/Flow.h>

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <set>

namespace jcl::compiler {

/// A function's graph with each block's successors reversed. Its reverse postorder then follows the source: `then`
/// comes before `else`, and a loop's body before what follows the loop.
struct SourceOrder {
    const llvm::BasicBlock* entry;
};

} // namespace jcl::compiler

// NOLINTBEGIN(readability-identifier-naming): the names are LLVM's
template <> struct llvm::GraphTraits<jcl::compiler::SourceOrder> {
    using NodeRef = const BasicBlock*;

    /// std::reverse_iterator would need a default constructor, which LLVM's iterator lacks.
    struct ChildIteratorType {
        const_succ_iterator next;

        NodeRef operator*() const { return *--const_succ_iterator(next); }
        ChildIteratorType operator++(int) { return {next--}; }
        bool operator==(const ChildIteratorType& other) const { return next == other.next; }
    };

    static NodeRef getEntryNode(jcl::compiler::SourceOrder graph) { return graph.entry; }
    static ChildIteratorType child_begin(NodeRef block) { return {succ_end(block)}; }
    static ChildIteratorType child_end(NodeRef block) { return {succ_begin(block)}; }
};
// NOLINTEND(readability-identifier-naming)

namespace jcl::compiler {

using access::noLoop;

Flow::Flow(Value function) {
    llvm::Function& body = *llvm::unwrap<llvm::Function>(function);
    const llvm::DominatorTree dominators(body);
    const llvm::LoopInfo loops(dominators);
    const llvm::ReversePostOrderTraversal<SourceOrder> order({&body.getEntryBlock()});
    _reducible = !llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(order, loops);
    for (const llvm::BasicBlock* block : order) {
        _numbers.emplace(llvm::wrap(block), _blocks.size());
        _blocks.push_back({llvm::wrap(block)});
    }

    std::map<const llvm::Loop*, access::LoopId> loopIds{{nullptr, noLoop}};
    for (const llvm::BasicBlock* block : order) {
        const std::size_t number = _numbers.at(llvm::wrap(block));
        BlockInfo& info = _blocks[number];
        for (const llvm::BasicBlock* successor : llvm::successors(block)) {
            const std::size_t to = _numbers.at(llvm::wrap(successor));
            if (std::ranges::count(info.successors, to) != 0)
                continue;
            info.successors.push_back(to);
            _blocks[to].predecessors.push_back(number);
        }
        if (const llvm::DomTreeNode* dominator = dominators.getNode(block)->getIDom())
            info.dominator = _numbers.at(llvm::wrap(dominator->getBlock()));
        const llvm::Loop* loop = loops.getLoopFor(block);
        if (loops.isLoopHeader(block)) {
            llvm::SmallVector<llvm::BasicBlock*> exiting;
            loop->getExitingBlocks(exiting);
            loopIds.emplace(loop, _loops.size());
            _loops.push_back(
                {number, loopIds.at(loop->getParentLoop()), std::ranges::count(exiting, block) == std::ssize(exiting)});
        }
        info.loop = loopIds.at(loop);
    }
}

std::optional<std::size_t> Flow::numberOf(Block block) const {
    const auto found = _numbers.find(block);
    return found == _numbers.end() ? std::nullopt : std::optional(found->second);
}

bool Flow::isIn(std::size_t block, access::LoopId loop) const {
    access::LoopId around = _blocks[block].loop;
    while (around != noLoop && around != loop)
        around = _loops[around].parent;
    return around == loop;
}

bool Flow::isHeader(std::size_t block) const {
    return _blocks[block].loop != noLoop && _loops[_blocks[block].loop].header == block;
}

/// Searches for a path from the dominator that avoids the block, and returns or takes a back edge of an enclosing loop.
bool Flow::runsWithDominator(std::size_t block) const {
    std::set seen{block, _blocks[block].dominator};
    for (std::vector worklist{_blocks[block].dominator}; !worklist.empty();) {
        const std::size_t from = worklist.back();
        worklist.pop_back();
        if (_blocks[from].successors.empty())
            return false;
        for (const std::size_t to : _blocks[from].successors) {
            if (to <= from && to != block && isIn(block, _blocks[to].loop))
                return false;
            if (seen.insert(to).second)
                worklist.push_back(to);
        }
    }
    return true;
}

Value caseValueOf(Value instruction, unsigned successor) {
    return llvm::wrap((llvm::unwrap<llvm::SwitchInst>(instruction)->case_begin() + (successor - 1))->getCaseValue());
}

} // namespace jcl::compiler
