#include <jcl/worker/StatusServer.h>

#include <jcl/Error.h>
#include <jcl/status/Formats.h>

#include <Poco/Net/HTTPRequestHandler.h>
#include <Poco/Net/HTTPServer.h>
#include <Poco/Net/HTTPServerRequest.h>
#include <Poco/Net/HTTPServerResponse.h>
#include <Poco/RegularExpression.h>
#include <fmt/core.h>

namespace jcl::worker {
namespace {

using Poco::Net::HTTPResponse;
using Poco::Net::HTTPServerRequest;

constexpr std::string_view page =
#include "StatusPage.inc"
    ;

struct Answer {
    HTTPResponse::HTTPStatus status;
    std::string body;
    const char* type = "text/plain; charset=utf-8";
};

class Routes final : public Poco::Net::HTTPRequestHandlerFactory {
public:
    Routes(std::function<protocol::WorkerStatus()> status, bool loopback)
        : _status(std::move(status)), _loopback(loopback) {}

    Poco::Net::HTTPRequestHandler* createRequestHandler(const HTTPServerRequest& request) override {
        struct Handler final : Poco::Net::HTTPRequestHandler {
            explicit Handler(Answer given) : answer(std::move(given)) {}

            void handleRequest(HTTPServerRequest& /*request*/, Poco::Net::HTTPServerResponse& response) override {
                response.setStatusAndReason(answer.status);
                response.setContentType(answer.type);
                response.set("Allow", "GET, HEAD");
                response.set("Cache-Control", "no-store");
                response.set("X-Content-Type-Options", "nosniff");
                response.set(
                    "Content-Security-Policy",
                    "default-src 'none'; connect-src 'self'; script-src 'unsafe-inline'; style-src 'unsafe-inline'");
                response.sendBuffer(answer.body.data(), answer.body.size());
            }

            const Answer answer;
        };
        return new Handler(answerTo(request));
    }

private:
    [[nodiscard]] Answer answerTo(const HTTPServerRequest& request) const {
        // Against DNS rebinding: a site could point its name at this machine, and have a browser here read the status.
        static const auto& ownName = *new Poco::RegularExpression(R"((localhost|127(\.\d+){3}|\[::1\])(:\d+)?)");
        if (_loopback && !ownName.match(request.get("Host", "localhost")))
            return {HTTPResponse::HTTP_FORBIDDEN, "ask for it as localhost\n"};
        if (request.getMethod() != "GET" && request.getMethod() != "HEAD")
            return {HTTPResponse::HTTP_METHOD_NOT_ALLOWED, "it is read-only\n"};
        const std::string path = request.getURI().substr(0, request.getURI().find('?'));
        if (path == "/")
            return {HTTPResponse::HTTP_OK, std::string(page), "text/html; charset=utf-8"};
        if (path == "/status.json")
            return {HTTPResponse::HTTP_OK, status::jsonOf(_status()) + "\n", "application/json"};
        if (path == "/metrics")
            return {HTTPResponse::HTTP_OK, status::metricsOf(_status()), "text/plain; version=0.0.4; charset=utf-8"};
        if (path != "/health")
            return {HTTPResponse::HTTP_NOT_FOUND, "there are /, /status.json, /metrics and /health\n"};
        const std::string problem = status::problemOf(_status());
        return problem.empty() ? Answer{HTTPResponse::HTTP_OK, "ok\n"}
                               : Answer{HTTPResponse::HTTP_SERVICE_UNAVAILABLE, problem + "\n"};
    }

    const std::function<protocol::WorkerStatus()> _status;
    const bool _loopback;
};

Poco::Net::HTTPServerParams::Ptr limits() {
    Poco::Net::HTTPServerParams::Ptr params = new Poco::Net::HTTPServerParams();
    params->setKeepAlive(false);
    params->setTimeout({2, 0});
    return params;
}

} // namespace

struct StatusServer::State {
    State(const Poco::Net::ServerSocket& socket, Routes* routes) : server(routes, threads, socket, limits()) {}

    Poco::ThreadPool threads{1, 8};
    Poco::Net::HTTPServer server;
};

StatusServer::StatusServer(const transport::Address& address, std::function<protocol::WorkerStatus()> status) {
    try {
        Poco::Net::ServerSocket socket;
        socket.bind({address.host, address.port}, true, false);
        socket.listen();
        _url = "http://" + socket.address().toString() + "/";
        _state = std::make_unique<State>(socket, new Routes(std::move(status), address.isLoopback()));
        _state->server.start();
    } catch (const Poco::Exception& error) {
        throw SettingsError(fmt::format("cannot show the status on {}: {}", address.text(), error.displayText()));
    }
}

StatusServer::~StatusServer() {
    _state->server.stopAll(true);
    _state->threads.joinAll();
}

} // namespace jcl::worker
