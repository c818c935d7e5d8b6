#pragma once

/// \file
/// The steps that run no kernel.

#include <jcl/cli/job/Step.h>
#include <jcl/cli/job/Workspace.h>

#include <vector>

namespace jcl::cli {

/// Sets elements to one value.
class FillStep : public Step {
public:
    FillStep(const Node& node, Workspace& workspace);

    void prepare() override;
    std::optional<Future> start(const Grid& grid) override;

private:
    Workspace& _workspace;
    NamedBuffer* _target = nullptr;
    std::vector<std::byte> _element;
    Range _elements;
};

/// Copies elements between buffers, or within one.
class CopyStep : public Step {
public:
    CopyStep(const Node& node, Workspace& workspace);

    void prepare() override;
    std::optional<Future> start(const Grid& grid) override;

private:
    Workspace& _workspace;
    const NamedBuffer* _source = nullptr;
    const NamedBuffer* _target = nullptr;
    Range _elements; ///< Of the source.
    std::size_t _toOffset = 0;
};

/// Exchanges the buffers that two names refer to, without copying.
class SwapStep : public Step {
public:
    SwapStep(const Node& node, Workspace& workspace);

    std::optional<Future> start(const Grid& grid) override;

private:
    NamedBuffer* _first = nullptr;
    NamedBuffer* _second = nullptr;
};

} // namespace jcl::cli
