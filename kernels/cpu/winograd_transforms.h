// Winograd's F(4×4, 3×3): a 4×4 tile of a correlation is Aᵀ[(G·w·Gᵀ) ⊙ (Bᵀ·x·B)]A, where x is the 6×6 window
// around the tile. That takes 36 multiplications per pair of channels, where the direct sum takes 144.
#pragma once

#include <array>

#include "kernels/cpu/simd.h"

namespace brood::cpu::winograd {

template <int Height, int Length>
struct Matrix {
  static constexpr int height = Height;
  static constexpr int length = Length;
  float at[Height][Length];

  constexpr Matrix<Length, Height> transposed() const {
    Matrix<Length, Height> result{};
    for (int row = 0; row < Height; ++row) {
      for (int column = 0; column < Length; ++column) result.at[column][row] = at[row][column];
    }
    return result;
  }
};

// The interpolation points are 0, ±a, ±b and infinity. These round less than the usual 1 and 2, and their
// powers are exact in a float.
inline constexpr float a = 0.625F;
inline constexpr float b = 1.5F;
inline constexpr float aa = a * a;
inline constexpr float bb = b * b;
inline constexpr float at_a = 1 / (2 * aa * (aa - bb));
inline constexpr float at_b = 1 / (2 * bb * (bb - aa));

// clang-format off
/// Bᵀ
inline constexpr Matrix<6, 6> from_window{{
    {aa * bb, 0,       -aa - bb, 0,        1, 0},
    {0,       -a * bb, -bb,      a,        1, 0},
    {0,       a * bb,  -bb,      -a,       1, 0},
    {0,       -b * aa, -aa,      b,        1, 0},
    {0,       b * aa,  -aa,      -b,       1, 0},
    {0,       aa * bb, 0,        -aa - bb, 0, 1}}};

/// G
inline constexpr Matrix<6, 3> from_filter{{
    {1 / (aa * bb), 0,         0},
    {at_a,          a * at_a,  aa * at_a},
    {at_a,          -a * at_a, aa * at_a},
    {at_b,          b * at_b,  bb * at_b},
    {at_b,          -b * at_b, bb * at_b},
    {0,             0,         1}}};

/// Aᵀ
inline constexpr Matrix<4, 6> to_tile{{
    {1, 1,      1,       1,      1,       0},
    {0, a,      -a,      b,      -b,      0},
    {0, aa,     aa,      bb,     bb,      0},
    {0, a * aa, -a * aa, b * bb, -b * bb, 1}}};
// clang-format on

inline constexpr auto from_tile = to_tile.transposed();
inline constexpr auto to_filter = from_filter.transposed();

/// Calls store(row, that row of M·x). Once unrolled, the matrix's zeros and ones cost nothing.
template <const auto& M, class Floats, class Store>
void apply(const Floats (&x)[M.length], const Store& store) {
  unrolled<M.height>([&](int row) {
    Floats sum{};
    bool started = false;
    for (const bool ones : {true, false}) {
      unrolled<M.length>([&](int column) {
        const float weight = M.at[row][column];
        if (weight == 0 || (weight == 1) != ones) return;
        sum = started ? sum + weight * x[column] : weight * x[column];
        started = true;
      });
    }
    store(row, sum);
  });
}

/// Calls store(row, column, that entry of M·x·Mᵀ), where load(row, column) gives x.
template <const auto& M, class Load, class Store>
void apply_twice(const Load& load, const Store& store) {
  using Floats = decltype(load(0, 0));
  Floats half[M.height][M.length];
  unrolled<M.length>([&](int column) {
    Floats x[M.length];
    unrolled<M.length>([&](int row) { x[row] = load(row, column); });
    apply<M>(x, [&](int row, Floats value) { half[row][column] = value; });
  });
  unrolled<M.height>(
      [&](int row) { apply<M>(half[row], [&](int column, Floats value) { store(row, column, value); }); });
}

/// M·x·Mᵀ for each channel. from(i) and to(i) point to the channels of entry i, in reading order.
template <const auto& M, class Widest, class From, class To>
void transform(Widest widest, int channels, const From& from, const To& to) {
  for_each_vector(widest, channels, [&](auto width, int channel) {
    apply_twice<M>(
        [&](int row, int column) { return width.load(from(row * M.length + column) + channel); },
        [&](int row, int column, auto value) { width.store(to(row * M.height + column) + channel, value); });
  });
}

}  // namespace brood::cpu::winograd
