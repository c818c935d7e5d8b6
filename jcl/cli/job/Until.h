#pragma once

#include <jcl/cli/job/Workspace.h>

#include <string>

namespace jcl::cli {

/// The condition on one element of a buffer that ends the rounds early.
class Until {
public:
    /// What a test found.
    struct Result {
        bool met = false;
        std::string text = "it was never tested"; ///< Such as "residual[0] is 0.25".
    };

    /// Mistakes throw JobFileError.
    Until(const Node& node, Workspace& workspace);

    /// Whether it is tested after that many rounds.
    [[nodiscard]] bool isDueAfter(std::size_t rounds) const { return rounds % _every == 0; }

    /// Waits for the element. A NaN throws JobFileError, since no further round is likely to mend it.
    [[nodiscard]] Result test() const;

private:
    const Node& _node;
    const NamedBuffer* _named = nullptr;
    std::size_t _index = 0;
    std::size_t _every = 1;
    std::optional<long double> _below;
    std::optional<long double> _above;
};

} // namespace jcl::cli
