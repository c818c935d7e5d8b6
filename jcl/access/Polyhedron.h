#pragma once

#include <jcl/access/Form.h>

namespace jcl::access {

/// The whole-numbered points that meet some linear inequalities. Every answer holds for a set that may be larger.
class Polyhedron {
public:
    Variable add(Bounds bounds);

    /// Keeps the points at which the form is not negative.
    void require(Form form);

    /// Whether the form's values are small enough for the other functions.
    [[nodiscard]] bool canHold(const Form& form) const;

    /// From the variables' own bounds alone.
    [[nodiscard]] Bounds roughly(const Form& form) const;
    /// By Fourier-Motzkin elimination. Empty if it finds that there is no point.
    [[nodiscard]] Bounds closely(const Form& form) const;
    [[nodiscard]] Bounds boundsOf(Variable variable) const { return _box[variable]; }

    [[nodiscard]] bool isPlainlyEmpty() const { return _empty; }
    [[nodiscard]] bool isEmpty() const;
    /// Whether it is exactly all the points within the variables' bounds.
    [[nodiscard]] bool isBox() const;

private:
    void narrow(const Form& row, Int slack);
    void eliminate(Variable variable);
    void eliminateAllBut(Variable kept);

    std::vector<Bounds> _box;
    std::vector<Form> _rows; // of several variables
    bool _empty = false;
    bool _lossy = false; // a row was dropped
};

} // namespace jcl::access
