#pragma once

#include <jcl/access/Summary.h>
#include <jcl/compiler/kernel/Ir.h>

#include <map>

namespace jcl::compiler {

/// The control flow of a function. Blocks that can be reached are numbered so that only a loop's edges lead back.
class Flow {
public:
    struct Place {
        Block block;
        std::vector<std::size_t> predecessors = {};
        std::vector<std::size_t> successors = {};
        std::size_t dominator = 0;
        access::LoopId loop = access::noLoop; ///< The innermost.
    };
    struct Loop {
        std::size_t header;
        access::LoopId parent;
        bool plain = true; ///< Only the header leads out.
    };

    explicit Flow(Value function);

    /// Whether each loop has one entry. Otherwise `loops()` is incomplete.
    [[nodiscard]] bool isReducible() const { return _reducible; }
    [[nodiscard]] const std::vector<Place>& places() const { return _places; }
    [[nodiscard]] const std::vector<Loop>& loops() const { return _loops; }

    /// None if it cannot be reached.
    [[nodiscard]] std::optional<std::size_t> placeOf(Block block) const;
    [[nodiscard]] bool isIn(std::size_t place, access::LoopId loop) const;
    [[nodiscard]] bool isHeader(std::size_t place) const;
    /// Whether every way from its dominator to the end passes it.
    [[nodiscard]] bool followsDominator(std::size_t place) const;

private:
    std::vector<Place> _places;
    std::map<Block, std::size_t> _numbers;
    std::vector<Loop> _loops;
    bool _reducible = true;
};

/// The constant for which a switch goes to that successor. Successor 0 is the default, and has none.
Value caseValueOf(Value instruction, unsigned successor);

} // namespace jcl::compiler
