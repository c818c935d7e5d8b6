#include <tests/compiler/RandomKernel.h>

#include <fmt/core.h>

#include <random>
#include <vector>

namespace jcl::test {
namespace {

/// Expands templates. A write is of an int or a byte, which may alias any read. `@` is a number, `?` a condition, `$` a
/// block, `#` a small constant, `~` a place that tends to be the work-item's own, `P` a pointer, `O` the one that is
/// mostly written, and `J` a new variable.
class Grammar {
public:
    Grammar(std::mt19937& random, bool groups) : _random(random) {
        if (groups)
            _variables.insert(_variables.end(), {"l", "g", "(int)get_local_size(0)", "(int)get_group_id(0)"});
    }

    std::string expand(std::string_view form, int depth) {
        const std::size_t outer = _variables.size();
        const std::string variable = fmt::format("j{}", _made++);
        std::string text;
        for (std::size_t i = 0; i < form.size(); ++i) {
            const bool alone = i + 1 == form.size() || std::isupper(form[i + 1]) == 0;
            if (form[i] == '$' && form.find('J') < i && form.find("* J") == std::string_view::npos &&
                _variables.size() == outer)
                _variables.insert(_variables.end(), 4, "(int)" + variable);
            text += form[i] == 'J' ? variable : alone ? symbol(form[i], depth - 1) : std::string(1, form[i]);
        }
        _variables.resize(outer);
        return text;
    }

private:
    std::size_t below(std::size_t count) { return _random() % count; }
    std::string among(const std::vector<std::string_view>& forms, int depth) {
        return expand(forms[below(forms.size())], depth);
    }

    std::string symbol(char letter, int depth) {
        switch (letter) {
        case '@':
            return number(depth);
        case '?':
            return condition(depth);
        case '$':
            return "{ " + statement(depth) + (below(2) == 0 ? " " + statement(depth) : "") + " }";
        case '#':
            return std::to_string(1 + below(5));
        case '~':
            return place(depth);
        case 'P':
            return among({"a", "a", "b", "b", "b", "c", "pick(a, b, n & 1)", "pick(b, a, ?)"}, 2);
        case 'O':
            return among({"c", "c", "c", "c", "c", "c", "c", "a", "pick(c, a, m > 3)"}, 0);
        default:
            return {letter};
        }
    }

    std::string number(int depth) {
        if (depth <= 0 || below(4) == 0)
            return below(5) == 0 ? symbol('#', 0) : _variables[below(_variables.size())];
        if (below(6) == 0) // indirect, or wrapping
            return among({"read(t + (@ & 63))", "(read(t + i) & 3)", "(int)(uchar)(@ * 9 + 200)",
                          "(int)(char)(@ + 120)", "(int)(ushort)(@ - #)", "(int)((uint)@ * 2654435761u >> 26)",
                          "(int)((uint)(@ - #) % 50u)", "(int)min((uint)(@ - #), (uint)n)",
                          "(int)((uint)@ * 1073741824u + (uint)i)", "(int)(((size_t)@ - #) % 37)",
                          "(int)((uint)@ + 4294967290u + 9u)"},
                         depth);
        return among({"(@ + @)",
                      "(@ + #)",
                      "(@ - #)",
                      "(@ - @)",
                      "(# * @)",
                      "(@ * m + @)",
                      "(@ * @)",
                      "(@ / #)",
                      "(@ % #)",
                      "(@ % n)",
                      "(@ / m)",
                      "(@ % (x + 1))",
                      "((@ + 1) % n)",
                      "(@ >> 1)",
                      "(int)((uint)@ << 2)",
                      "(@ & 7)",
                      "(@ & -4)",
                      "(@ & @)",
                      "(@ | #)",
                      "(4 * @ | 1)",
                      "(@ ^ #)",
                      "(@ ^ @)",
                      "min(@, @)",
                      "max(@, @)",
                      "clamp(@ - #, 0, n)",
                      "(int)abs(@ - n)",
                      "choose(?, @, @)",
                      "mad24(@ & 255, m, @)",
                      "near(@, #)",
                      "table[(uint)@ % 5]",
                      "table[# - 1]",
                      "viaArray(@, m, @ & 3)",
                      "(int)(?)"},
                     depth);
    }

    std::string condition(int depth) {
        if (depth > 1 && below(4) == 0)
            return among(
                {"(? && ?)", "(? || ?)", "!(?)", "(? || ? || ?) + 1 == 2", "(? && ? && ?) + 1 == 1", "edge(@, n)"},
                depth);
        return among({"i < n", "x < n", "x > 0", "@ < @", "@ >= @", "@ <= n", "@ == #", "@ != @", "@ % 2 == 0",
                      "(uint)(@ - #) < (uint)n", "(size_t)@ > (size_t)@", "(float)@ * 0.5f < 7"},
                     depth);
    }

    std::string place(int depth) {
        return below(3) != 0 ? expand(_habit, depth)
                             : among({"@", "@", "own + #", "i + @", "300 - i", "i * # + @ % #"}, depth + 1);
    }

    std::string statement(int depth) {
        if (depth <= 1 || below(2) == 0)
            return among({"s += read(P + ~);", "s += read(P + ~);", "s += read(P + @);",
                          "s += read(P + clamp(@, 0, 999));", "write(O + ~, s);", "write(O + ~, s + 1);",
                          "write(O + own, s * 3);", "s += read4(~, P);", "s += read((global uchar*)P + ~);",
                          "write((global uchar*)O + ~, s);", "write2(~, O, s);", "if (?) return;",
                          "if (n == 7) count(O + @);"},
                         3);
        return among({"if (?) $", "if (?) $", "if (?) $ else $", "for (int J = 0; J < m; ++J) $",
                      "for (int J = -1; J <= 1; ++J) $", "for (int J = 0; J < 12; ++J) write(O + 80 * J + x + #, s);",
                      "for (int J = 0; J < 12; ++J) s += read(P + 80 * J + @);",
                      "for (int J = i; J < n; J += get_global_size(0)) $", "for (uint J = m; J > 0; --J) $",
                      "for (size_t J = @ & 15; J < (size_t)(@ & 31); J += #) $",
                      "for (int J = 0; J != m; ++J) { if (?) continue; $ }", "for (int J = m; J > 0; J >>= 1) $",
                      "for (int J = 1; J < n; J *= 2) { $ if (?) break; }", "for (uchar J = 253; J != 2; ++J) $",
                      "{ int J = @ % 7; do $ while (++J < #); }",
                      "for (int J = i % m, k = 0; k < 4; ++k, J = choose(J + 1 < m, J + 1, 0)) $",
                      "for (global int* J = c + own; J < c + own + #; ++J) { s += read(J); $ }",
                      "switch (@ & 3) { case 0: $ case 2: $ break; default: $ }"},
                     depth);
    }

    std::mt19937& _random;
    std::vector<std::string> _variables{"i", "i", "i", "x", "x", "y", "z", "n", "m"};
    std::string_view _habit = below(2) == 0   ? "own"
                              : below(2) == 0 ? "own + (@ & 1)"
                              : below(2) == 0 ? "own + 400 * (@ & 1)"
                                              : "own + 64 * (int)((uint)@ % 13)";
    unsigned _made = 0;
};

} // namespace

const char* const RandomKernel::openClMacros = R"(
    #define read(p) (*(p))
    #define write(p, v) (*(p) = (v))
    #define read4(i, p) ({ int4 v = vload4(i, p); (uint)v.x + v.y + v.z + v.w; })
    #define write2(i, p, v) vstore2((int2)(v), i, p)
    #define count(p) atomic_inc(p)
#define fixed constant
)";

RandomKernel::RandomKernel(unsigned seed) : name(fmt::format("k{}", seed)) {
    std::mt19937 random(seed);
    const auto upTo = [&](unsigned most) { return 1 + (random() % most); };
    const bool groups = upTo(3) == 1;
    range.dimensions = std::max<std::uint64_t>(upTo(4), 2) - 1;
    if (groups || upTo(3) == 1)
        range.group = {1, 1, 1};
    for (std::size_t d = 0; d < range.dimensions; ++d) {
        range.group[d] *= upTo(4 - range.dimensions) + (d == 0 ? 1 : 0);
        range.size[d] = std::max<std::uint64_t>(range.group[d], 1) * (1 + upTo(range.dimensions == 1 ? 24 : 3));
        range.offset[d] = upTo(6) == 1 ? upTo(5) : 0;
    }
    for (const std::size_t pointer : {1, 2})
        bufferOf[pointer] = upTo(6) == 1 ? bufferOf[pointer - 1] : pointer;
    n = static_cast<int>(upTo(range.items() + 4));
    m = static_cast<int>(upTo(6));

    Grammar grammar(random, groups);
    const std::string own =
        grammar.expand(std::array{"i", "i", "2 * i", "# * i + #", "i * m", "300 - 2 * i"}.at(random() % 6), 0);
    const std::string body = grammar.expand("$\n$", 4);
    text = fmt::format(
        R"(
        #define choose(c, x, y) ((c) ? (x) : (y))
        #define pick(p, q, c) ((c) ? (p) : (q))
        #define near near{0}
        #define edge edge{0}
#define table table{0}
#define viaArray viaArray{0}
fixed int table[5] = {{3, -1, 0, 17, 3}};
int viaArray(int x, int by, int at) {{ int all[4] = {{0}}; for (int k = 1; k < 4; ++k) all[k] = x + k * by; return all[at]; }}
        int edge(int x, int n) {{ if (x == 0) return 1; if (x == n - 1) return 1; if (x > n) return 0; return 0; }}
        int near(int x, int by) {{ if (x < by) return x + by; return x - by; }}
        kernel void {0}(global int* a, global int* b, global int* c, global int* t, int n, int m) {{
            const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
            {1}
            const int i = ((z - get_global_offset(2)) * get_global_size(1) + y - get_global_offset(1)) * get_global_size(0) + x;
            const int own = {2};
            uint s = i;
            {3}
            {4}
        }}
        #undef near
        #undef edge
#undef table
#undef viaArray
    )",
        name, groups ? "const int l = get_local_id(0), g = get_group_id(" + std::to_string(range.cut()) + ");" : "",
        own, body, upTo(2) == 1 ? "write(c + own, s);" : "");
}

} // namespace jcl::test
