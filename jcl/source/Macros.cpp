#include <jcl/source/Macros.h>

#include <jcl/Error.h>

#include <algorithm>
#include <functional>
#include <ranges>

namespace jcl::source {
namespace {

bool spacedAt(Tokens tokens, std::size_t i) {
    return i == 0 || tokens[i - 1].end() != tokens[i].begin();
}

} // namespace

void Macros::define(Tokens definition) {
    if (definition.empty())
        return;
    Macro macro;
    std::size_t i = 1;
    if (definition.size() > 1 && definition[1].text == "(" && !spacedAt(definition, 1)) {
        std::vector<std::string_view>& parameters = macro.parameters.emplace();
        for (i = 2; i < definition.size() && definition[i].text != ")"; ++i) {
            macro.variadic = definition[i].text == "...";
            if (definition[i].isWord() || (macro.variadic && !definition[i - 1].isWord()))
                parameters.push_back(macro.variadic ? "__VA_ARGS__" : definition[i].text);
        }
        ++i;
    }
    macro.body = definition.subspan(std::min(i, definition.size()));
    _macros[definition.front().text] = std::move(macro);
}

std::string Macros::expand(Tokens tokens) {
    Items items;
    items.reserve(tokens.size());
    for (std::size_t i = 0; i < tokens.size(); ++i)
        items.push_back({tokens[i].text, spacedAt(tokens, i)});
    std::string text;
    for (const Item& item : expand(std::move(items), 0))
        text.append(item.text).append(" ");
    return text;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as calls are nested in arguments
Macros::Items Macros::expand(Items input, int depth) {
    Items output;
    std::ranges::reverse(input);
    while (!input.empty()) {
        if (++_steps > 50'000'000 || depth > 256)
            throw BuildError("its macros expand too far");
        Item item = std::move(input.back());
        input.pop_back();
        if (!item.origin)
            _place = item.text.data(); // NOLINT(bugprone-suspicious-stringview-data-usage): only its position counts
        for (const Origin* origin = item.origin.get(); origin != nullptr; origin = origin->outer.get())
            item.spent = item.spent || origin->macro == item.text;
        if (item.text == "__LINE__")
            item.text = keep(
                std::to_string(1 + std::count(_source.begin(),
                                              std::clamp(_place, _source.begin(), _source.end(), std::less()), '\n')));
        else if (item.text == "__COUNTER__")
            item.text = keep(std::to_string(_counter++));

        const auto found = item.spent ? _macros.end() : _macros.find(item.text);
        if (found == _macros.end() || (found->second.parameters && (input.empty() || input.back().text != "("))) {
            output.push_back(std::move(item));
            continue;
        }
        const Macro& macro = found->second;
        std::shared_ptr<const Origin> outer = item.origin;
        Items result =
            substitute(macro, macro.parameters ? takeArguments(input, macro, outer) : std::vector<Items>(), depth);
        const auto origin = std::make_shared<const Origin>(Origin{item.text, outer});
        if (!result.empty())
            result.front().spaced = item.spaced;
        for (const Item& made : std::views::reverse(result))
            input.push_back({made.text, made.spaced, origin, made.spent});
    }
    return output;
}

std::vector<Macros::Items> Macros::takeArguments(Items& reversed, const Macro& macro,
                                                 std::shared_ptr<const Origin>& origin) {
    const std::size_t count = macro.parameters ? macro.parameters->size() : 0;
    std::vector<Items> arguments(1);
    reversed.pop_back();
    for (int open = 1; !reversed.empty();) {
        Item item = std::move(reversed.back());
        reversed.pop_back();
        open += static_cast<int>(item.text == "(") - static_cast<int>(item.text == ")");
        if (open == 0) {
            origin = item.origin; // the expansions that ended before this no longer count
            arguments.resize(count);
            return arguments;
        }
        if (open == 1 && item.text == "," && (!macro.variadic || arguments.size() < count))
            arguments.emplace_back();
        else
            arguments.back().push_back(std::move(item));
    }
    throw BuildError("a directive stands among a macro's arguments");
}

Macros::Item Macros::quoted(const Items& items) {
    std::string text = "\"";
    for (const Item& item : items) {
        text += item.spaced && &item != items.data() ? " " : "";
        for (const char letter : item.text)
            text.append(letter == '"' || (letter == '\\' && item.text.size() > 1) ? "\\" : "").push_back(letter);
    }
    return {keep(text + '"')};
}

// NOLINTNEXTLINE(misc-no-recursion)
Macros::Items Macros::substitute(const Macro& macro, const std::vector<Items>& arguments, int depth) {
    const Tokens body = macro.body;
    const auto argumentAt = [&](std::size_t i) -> const Items* {
        for (std::size_t p = 0; macro.parameters && i < body.size() && p < arguments.size(); ++p) {
            if ((*macro.parameters)[p] == body[i].text)
                return &arguments[p];
        }
        return nullptr;
    };
    std::map<const Items*, Items> expanded;
    Items result;
    bool leftIsEmpty = false;
    for (std::size_t i = 0; i < body.size(); ++i) {
        const bool pastes = body[i].text == "##" && i > 0 && i + 1 < body.size();
        i += pastes ? 1 : 0;
        const bool spaced = spacedAt(body, i);
        const Items* argument = argumentAt(i);
        Items piece{{body[i].text}};
        if (body[i].text == "#" && argumentAt(i + 1) != nullptr) {
            piece = {quoted(*argumentAt(++i))};
        } else if (argument != nullptr && (pastes || (i + 1 < body.size() && body[i + 1].text == "##"))) {
            piece = *argument;
        } else if (argument != nullptr) {
            if (!expanded.contains(argument))
                expanded[argument] = expand(*argument, depth + 1);
            piece = expanded[argument];
        }

        const bool afterComma =
            pastes && !leftIsEmpty && macro.variadic && argument == &arguments.back() && result.back().text == ",";
        const bool joins = pastes && !afterComma && !leftIsEmpty && !piece.empty();
        leftIsEmpty = piece.empty() && (leftIsEmpty || !pastes);
        if (afterComma && piece.empty()) // GNU's way to drop the comma before no arguments
            result.pop_back();
        if (joins)
            result.back() = {keep(std::string(result.back().text).append(piece.front().text)), result.back().spaced};
        else if (!piece.empty())
            piece.front().spaced = spaced;
        result.insert(result.end(), piece.begin() + (joins ? 1 : 0), piece.end());
    }
    return result;
}

} // namespace jcl::source
