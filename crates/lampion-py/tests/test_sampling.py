"""The sampling primitives against closed forms."""

import math

import numpy as np
import pytest

import lampion
from lampion import sampling

# A 2 × 2 square at height 1, centred above the receiver.
SQUARE = np.array([[-1, -1, 1], [1, -1, 1], [1, 1, 1], [-1, 1, 1]])
SOLID_ANGLE = 4 * math.asin(0.5)
PROJECTED_SOLID_ANGLE = 2 * math.sqrt(2) * math.atan(1 / math.sqrt(2))


def test_integrals_broadcast_and_match_the_closed_form() -> None:
    squares = np.stack([SQUARE, SQUARE[::-1], -SQUARE])
    expected = [PROJECTED_SOLID_ANGLE, PROJECTED_SOLID_ANGLE, 0]
    np.testing.assert_allclose(sampling.projected_solid_angle(squares), expected, rtol=1e-5)
    for supported in (False, True):
        half = sampling.approximate_form_factor(SQUARE[:3], supported=supported)
        assert half == pytest.approx(PROJECTED_SOLID_ANGLE / 2 / math.pi, rel=0.02)
    assert sampling.polygon_integral(np.zeros((0, 5, 3, 3))).shape == (0, 5)


def test_polygon_samples_have_the_density_that_they_report() -> None:
    lobes, albedo = sampling.fitted_lobe([0.8, 1.0], 0.7)
    assert np.all((albedo > 0.2) & (albedo <= 1))
    for lobe in (sampling.COSINE, *lobes):
        directions, density = sampling.sample_polygon(SQUARE, sampling.sobol(2**14), lobe)
        assert np.mean(1 / density) == pytest.approx(SOLID_ANGLE, rel=0.005)
        assert np.mean(directions[:, 2] / density) != pytest.approx(SOLID_ANGLE, rel=0.005)
        assert np.median(np.abs(sampling.polygon_density(SQUARE, directions, lobe) / density - 1)) < 1e-5


def test_whole_lobes_and_warps_have_their_moments() -> None:
    u = sampling.sobol(4096, seed=3)
    assert len(np.unique((u * 64).astype(int), axis=0)) == 4096
    for directions in (sampling.cosine_hemisphere(u), sampling.sample_lobe(sampling.COSINE, u)):
        np.testing.assert_allclose(directions.mean(axis=0), [0, 0, 2 / 3], atol=1e-3)
        np.testing.assert_allclose(
            sampling.lobe_density(sampling.COSINE, directions), directions[:, 2] / math.pi, rtol=1e-5
        )
    np.testing.assert_allclose(sampling.uniform_triangle(u).mean(axis=0), 1 / 3, atol=1e-3)


def test_reservoirs_weights_and_normals() -> None:
    tickets = np.random.default_rng(1).random((20_000, 3))
    chosen, chance = sampling.reservoir_choice([1, 0, 3], tickets)
    np.testing.assert_allclose(np.bincount(chosen) / len(chosen), [0.25, 0, 0.75], atol=0.01)
    np.testing.assert_allclose(chance, np.where(chosen == 0, 0.25, 0.75))
    assert sampling.reservoir_choice([0, 0], [0.5, 0.5])[0] == -1
    np.testing.assert_allclose(sampling.clamped_optimal_weight(1, 3, 3, 1, [0, 1]), [0.25, 0.5])
    view = np.array([0.8, 0, -0.6])
    assert sampling.clip_shading_normal([0, 0, 1], view) @ view > 0


def test_wrong_shapes_are_refused_and_wrong_numbers_do_not_panic() -> None:
    for polygons in (np.zeros((2, 3)), np.zeros((8, 3)), np.zeros((4, 2)), 1):
        with pytest.raises(lampion.SettingError, match="shape"):
            sampling.polygon_integral(polygons)
    wild = np.random.default_rng(2).choice([np.nan, np.inf, -np.inf, 0, 1, -1, 1e30, -3], (5000, 7, 3))
    assert sampling.sample_polygon(wild, wild[:, 0, :2], wild[:, 1:3, :2].reshape(-1, 4))[0].shape == (5000, 3)
    assert sampling.fitted_lobe(*wild[:, 0].T)[0].shape == (5000, 4)
