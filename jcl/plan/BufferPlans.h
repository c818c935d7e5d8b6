#pragma once

#include <jcl/plan/Task.h>
#include <jcl/plan/World.h>

namespace jcl::plan {

/// The application's turn at a buffer: brings the bytes home, and orders the turn among their other uses.
class HostAccessPlan final : public Task {
public:
    HostAccessPlan(World& world, const HostAccess& command, const TrackedCommand& given);

    void advance() override;
    void blockedBy(Task& earlier) override;

private:
    World& _world;
    const HostAccess _command;
};

/// A fill. It changes only the directory: a window makes the bytes when it needs them.
class FillPlan final : public Task {
public:
    FillPlan(World& world, const FillBuffer& command, const TrackedCommand& given);

    void advance() override;

private:
    World& _world;
    FillPattern _filling;
};

/// Frees a buffer's windows once no earlier command needs them. It has no outcome.
class DropPlan final : public Task {
public:
    DropPlan(World& world, const DropBuffer& command, const TrackedCommand& given);

    void advance() override;

private:
    World& _world;
};

} // namespace jcl::plan
