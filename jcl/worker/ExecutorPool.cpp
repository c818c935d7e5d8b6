#include <jcl/worker/ExecutorPool.h>

#include <jcl/Error.h>
#include <jcl/protocol/Wire.h>

#include <Poco/HexBinaryDecoder.h>
#include <Poco/Logger.h>
#include <fmt/core.h>

#include <cstring>
#include <sstream>
#include <sys/wait.h>

namespace jcl::worker {
namespace {

using namespace std::chrono_literals;

protocol::Message decodeLine(const std::string& line) {
    std::istringstream digits(line);
    Poco::HexBinaryDecoder decoder(digits);
    const std::string bytes(std::istreambuf_iterator<char>(decoder), {});
    return protocol::decode(std::as_bytes(std::span(bytes)));
}

} // namespace

ExecutorPool::ExecutorPool(std::vector<std::string> command, std::string label)
    : _command(std::move(command)), _label(std::move(label)),
      _thread([this](const std::stop_token& stop) { run(stop); }) {}

void ExecutorPool::admit(Answer answer) {
    const std::lock_guard lock(_mutex);
    _requests.push_back(std::move(answer));
    _asked.notify_one();
}

void ExecutorPool::run(const std::stop_token& stop) {
    Spare spare = warmUp(stop);
    _warmed.set_value();
    while (const Answer answer = nextRequest(stop)) {
        if (!spare.process || spare.process->status())
            spare = warmUp(stop);
        answer(spare.answer);
        if (spare.process) {
            spare.process->closeInput();
            _serving.push_back(std::move(spare.process));
            spare = warmUp(stop);
        }
    }
    _serving.clear();
}

ExecutorPool::Spare ExecutorPool::warmUp(const std::stop_token& stop) {
    try {
        auto process = std::make_unique<system::ChildProcess>(_command);
        const auto deadline = std::chrono::steady_clock::now() + 1min;
        std::optional<std::string> line;
        while (!(line = process->readLine(100ms))) {
            if (stop.stop_requested())
                return {nullptr, protocol::Refusal{"the worker is stopping"}};
            if (process->status() || std::chrono::steady_clock::now() > deadline)
                throw Error("its driver crashed or hung while starting");
        }
        const protocol::Message answer = decodeLine(*line);
        if (const auto* refusal = std::get_if<protocol::Refusal>(&answer))
            throw Error(refusal->reason);
        return {std::move(process), answer};
    } catch (const std::exception& error) {
        Poco::Logger::root().error(fmt::format("{}: {}", _label, error.what()));
        return {nullptr, protocol::Refusal{error.what()}};
    }
}

ExecutorPool::Answer ExecutorPool::nextRequest(const std::stop_token& stop) {
    for (; !stop.stop_requested(); reap()) {
        std::unique_lock lock(_mutex);
        if (_asked.wait_for(lock, stop, 500ms, [this] { return !_requests.empty(); })) {
            reap();
            Answer answer = std::move(_requests.front());
            _requests.pop_front();
            return answer;
        }
    }
    return nullptr;
}

void ExecutorPool::reap() {
    _serving.remove_if([this](const auto& process) {
        const std::optional<int> status = process->status();
        if (status && WIFSIGNALED(*status))
            Poco::Logger::root().warning(fmt::format("{}: an executor died: {}", _label, strsignal(WTERMSIG(*status))));
        return status.has_value();
    });
}

} // namespace jcl::worker
