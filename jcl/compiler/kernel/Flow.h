#pragma once

#include <jcl/access/Summary.h>
#include <jcl/compiler/kernel/Ir.h>

#include <map>

namespace jcl::compiler {

/// The control-flow graph of a function. Its reachable blocks are numbered in reverse postorder, so in a reducible
/// graph an edge is a loop's back edge exactly if it does not lead to a higher number.
class Flow {
public:
    struct BlockInfo {
        Block handle;
        std::vector<std::size_t> predecessors = {};
        std::vector<std::size_t> successors = {};
        std::size_t dominator = 0;            ///< The immediate one.
        access::LoopId loop = access::noLoop; ///< The innermost.
    };
    struct Loop {
        std::size_t header;
        access::LoopId parent;
        bool plain = true; ///< The header is its only exiting block.
    };

    explicit Flow(Value function);

    /// Whether each loop has one entry. Otherwise `loops()` is incomplete.
    [[nodiscard]] bool isReducible() const { return _reducible; }
    [[nodiscard]] const std::vector<BlockInfo>& blocks() const { return _blocks; }
    [[nodiscard]] const std::vector<Loop>& loops() const { return _loops; }

    /// None if the block is unreachable.
    [[nodiscard]] std::optional<std::size_t> numberOf(Block block) const;
    [[nodiscard]] bool isIn(std::size_t block, access::LoopId loop) const;
    [[nodiscard]] bool isHeader(std::size_t block) const;
    /// Whether it runs whenever its immediate dominator does, in the same iteration of the loops around both.
    [[nodiscard]] bool runsWithDominator(std::size_t block) const;

private:
    std::vector<BlockInfo> _blocks;
    std::map<Block, std::size_t> _numbers;
    std::vector<Loop> _loops;
    bool _reducible = true;
};

/// The constant for which a switch goes to that successor. Successor 0 is the default, and has none.
Value caseValueOf(Value instruction, unsigned successor);

} // namespace jcl::compiler
