#include <jcl/access/Polyhedron.h>

#include <tuple>
#include <utility>

namespace jcl::access {

Variable Polyhedron::add(Bounds bounds) {
    _empty = _empty || bounds.empty();
    _box.push_back(bounds);
    return static_cast<Variable>(_box.size() - 1);
}

bool Polyhedron::canHold(const Affine& form) const {
    constexpr Int limit = Int{1} << 100;
    return magnitudeOf(form.constant) < limit &&
           std::ranges::all_of(
               form.terms,
               [&](const Affine::Term& term) {
                   const Bounds bounds = _box[term.variable];
                   Int product = std::max({magnitudeOf(bounds.least), magnitudeOf(bounds.most), Int{1}});
                   return !__builtin_mul_overflow(product, term.factor, &product) && magnitudeOf(product) < limit;
               });
}

Bounds Polyhedron::roughly(const Affine& form) const {
    Bounds sum{form.constant, form.constant};
    for (const auto& [variable, factor] : form.terms) {
        const Bounds bounds = _box[variable];
        sum.least += factor * (factor > 0 ? bounds.least : bounds.most);
        sum.most += factor * (factor > 0 ? bounds.most : bounds.least);
    }
    return sum;
}

/// Tightens the variables' bounds by one inequality. `slack` is the largest value that the row can have.
void Polyhedron::narrow(const Affine& row, Int slack) {
    for (const auto& [variable, factor] : row.terms) {
        Bounds& bounds = _box[variable];
        if (factor > 0)
            bounds.least = std::max(bounds.least, bounds.most - floorDivide(slack, factor));
        else
            bounds.most = std::min(bounds.most, bounds.least + floorDivide(slack, -factor));
    }
}

void Polyhedron::require(Affine form) {
    constexpr std::size_t mostRows = 48;
    if (_empty || !canHold(form)) {
        _lossy = true;
        return;
    }
    std::erase_if(form.terms, [&](const Affine::Term& term) {
        const Bounds bounds = _box[term.variable];
        form.constant += bounds.least == bounds.most ? term.factor * bounds.least : 0;
        return bounds.least == bounds.most;
    });
    if (const Int divisor = form.divisor(); divisor > 1) {
        for (Affine::Term& term : form.terms)
            term.factor /= divisor;
        form.constant = floorDivide(form.constant, divisor);
    }
    const Bounds bounds = roughly(form);
    _empty = bounds.most < 0;
    if (_empty || bounds.least >= 0)
        return;
    narrow(form, bounds.most);
    if (form.terms.size() == 1)
        return;
    if (const auto parallel = std::ranges::find(_rows, form.terms, &Affine::terms); parallel != _rows.end())
        parallel->constant = std::min(parallel->constant, form.constant);
    else if (_rows.size() < mostRows)
        _rows.push_back(std::move(form));
    else
        _lossy = true;
}

void Polyhedron::eliminate(Variable variable) {
    std::vector<Affine> below{Affine::of(variable) - _box[variable].least};
    std::vector<Affine> above{_box[variable].most - Affine::of(variable)};
    for (Affine& row : std::exchange(_rows, {})) {
        const Int factor = row.factorOf(variable);
        (factor == 0 ? _rows : factor > 0 ? below : above).push_back(std::move(row));
    }
    for (const Affine& low : below) {
        for (const Affine& high : above) {
            if (auto row = Affine::combined(-high.factorOf(variable), low, low.factorOf(variable), high))
                require(std::move(*row));
        }
    }
}

/// First eliminates the variables whose factors are all 1 or -1, since rounding then loses nothing. Among equals, it
/// takes the variable that makes the fewest new rows.
void Polyhedron::eliminateAllBut(Variable kept) {
    while (!_rows.empty() && !_empty) {
        struct Occurrences {
            std::size_t below = 0;
            std::size_t above = 0;
            Int factor = 0;
        };
        std::vector<Occurrences> counts(_box.size());
        for (const Affine& row : _rows) {
            for (const auto& [variable, factor] : row.terms) {
                ++(factor > 0 ? counts[variable].below : counts[variable].above);
                counts[variable].factor = std::max(counts[variable].factor, magnitudeOf(factor));
            }
        }
        const auto best = std::ranges::min_element(counts, {}, [&](const Occurrences& count) {
            const bool out = count.factor == 0 || static_cast<Variable>(&count - counts.data()) == kept;
            return std::tuple(out, count.factor > 1, count.below * count.above, count.factor);
        });
        eliminate(static_cast<Variable>(best - counts.begin()));
    }
}

Bounds Polyhedron::closely(const Affine& form) const {
    if (_empty)
        return {};
    const auto ties = [&](const Affine& row) {
        return std::ranges::any_of(row.terms,
                                   [&](const Affine::Term& term) { return form.factorOf(term.variable) != 0; });
    };
    if (std::ranges::none_of(_rows, ties))
        return roughly(form);
    const Int divisor = form.divisor();
    Affine reduced = form - form.constant;
    for (Affine::Term& term : reduced.terms)
        term.factor /= divisor;
    Polyhedron copy = *this;
    const Variable target = copy.add(roughly(reduced));
    copy.require(Affine::of(target) - reduced);
    copy.require(reduced - Affine::of(target));
    copy.eliminateAllBut(target);
    const auto [least, most] = copy._box[target];
    return copy._empty ? Bounds() : Bounds{(least * divisor) + form.constant, (most * divisor) + form.constant};
}

bool Polyhedron::isEmpty() const {
    if (_empty || _rows.empty())
        return _empty;
    Polyhedron copy = *this;
    copy.eliminateAllBut(UINT32_MAX);
    return copy._empty;
}

bool Polyhedron::isBox() const {
    return !_lossy && std::ranges::all_of(_rows, [this](const Affine& row) { return roughly(row).least >= 0; });
}

} // namespace jcl::access
