#include <jcl/worker/ExecutorPool.h>

#include <jcl/Error.h>
#include <jcl/protocol/Wire.h>

#include <Poco/HexBinaryDecoder.h>
#include <Poco/Logger.h>
#include <fmt/core.h>

#include <cstring>
#include <sstream>
#include <sys/wait.h>
#include <utility>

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

ExecutorPool::ExecutorPool(Command command, std::string label)
    : _command(std::move(command)), _label(std::move(label)),
      _thread([this](const std::stop_token& stop) { run(stop); }) {}

void ExecutorPool::admit(std::uint64_t units, Answer answer) {
    const std::lock_guard lock(_mutex);
    _requests.push_back({units, std::move(answer)});
    _asked.notify_one();
}

void ExecutorPool::run(const std::stop_token& stop) {
    Spare spare = warmUp(stop);
    _warmed.set_value();
    while (const auto request = nextRequest(stop)) {
        if (request->units != 0) {
            handOver(warmUp(stop, request->units), request->answer);
            continue;
        }
        if (!spare.process || spare.process->status())
            spare = warmUp(stop);
        const bool works = spare.process != nullptr;
        handOver(std::exchange(spare, {}), request->answer);
        if (works)
            spare = warmUp(stop);
    }
    _serving.clear();
}

void ExecutorPool::handOver(Spare spare, const Answer& answer) {
    answer(spare.answer);
    if (spare.process) {
        spare.process->closeInput();
        _serving.push_back(std::move(spare.process));
    }
}

ExecutorPool::Spare ExecutorPool::warmUp(const std::stop_token& stop, std::uint64_t units) {
    try {
        auto process = std::make_unique<system::ChildProcess>(_command(units));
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

std::optional<ExecutorPool::Request> ExecutorPool::nextRequest(const std::stop_token& stop) {
    for (; !stop.stop_requested(); reap()) {
        std::unique_lock lock(_mutex);
        if (_asked.wait_for(lock, stop, 500ms, [this] { return !_requests.empty(); })) {
            reap();
            Request request = std::move(_requests.front());
            _requests.pop_front();
            return request;
        }
    }
    return std::nullopt;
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
