// Writes a message of every kind, and a batch with every kind of instruction, into the working folder.

#include <jcl/protocol/Wire.h>

#include <fstream>
#include <utility>

namespace jcl::protocol {
namespace {

template <class... Kinds> std::vector<std::variant<Kinds...>> oneOfEach(const std::variant<Kinds...>& /*type*/) {
    return {Kinds()...};
}

Batch batchOfEveryKind() {
    Batch batch{{}, {{1}}};
    for (Instruction::Operation& operation : oneOfEach(Instruction::Operation())) {
        if (auto* build = std::get_if<Build>(&operation))
            build->source = std::make_shared<const ProgramSource>(
                ProgramSource{{UINT64_MAX}, ProgramSource::Form::Linked, {{{{"text", {"A=1\n"}}}, "-w"}}, "-g"});
        if (auto* meet = std::get_if<ConnectPeer>(&operation))
            meet->contact = {"::1", {80, 81}};
        if (auto* launch = std::get_if<Launch>(&operation))
            launch->arguments = {{.value = "ab"}, {.kind = LaunchArgument::Kind::Image, .window = {3}}};
        batch.instructions.push_back({{batch.instructions.size()}, {}, {{1}}, std::move(operation)});
    }
    return batch;
}

std::vector<Message> seeds() {
    const Properties properties{{{1, "answer"}}};
    Signature signature;
    signature.parameters = {{.name = "x", .typeName = "float", .properties = properties}};

    std::vector<Message> messages = oneOfEach(Message());
    messages.insert(messages.end(), {batchOfEveryKind(), properties, DeviceList{{DeviceInfo()}},
                                     Stripes{.ports = {80, 65535}, .peerPorts = {81}},
                                     Completions{{{.id = {1}, .seconds = 0.25, .signatures = {signature}}}}});
    return messages;
}

} // namespace
} // namespace jcl::protocol

int main() {
    int count = 0;
    for (const jcl::protocol::Message& message : jcl::protocol::seeds()) {
        const std::vector<std::byte> bytes = jcl::protocol::encode(message);
        std::ofstream file("seed-" + std::to_string(count++), std::ios::binary);
        if (!file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush())
            return 1;
    }
}
