#pragma once

#include <jcl/engine/Link.h>
#include <jcl/executor/Executor.h>

#include <memory>

namespace jcl::engine {

/// The link to an executor that runs on threads of this process.
class LocalLink final : public Link {
public:
    /// Throws DeviceError if the device cannot be opened.
    explicit LocalLink(executor::Executor::Setup setup) {
        setup.report = [this](std::vector<protocol::Completion> completions) {
            _listener.ended(std::move(completions));
        };
        _executor = std::make_unique<executor::Executor>(std::move(setup));
    }

    void start(Listener listener) override { _listener = std::move(listener); }
    void send(protocol::Batch batch) override { _executor->submit(std::move(batch.instructions), batch.abandoned); }
    void close() override { _executor.reset(); }

private:
    Listener _listener;
    std::unique_ptr<executor::Executor> _executor;
};

} // namespace jcl::engine
