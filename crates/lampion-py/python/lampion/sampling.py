"""The renderer's sampling primitives, on arrays.

Leading axes broadcast against each other, and results are float32. Polygons and directions are in the receiver's
shading frame: it is the origin, and its normal is +z. A polygon is planar and convex, with 3 to 7 vertices in either
winding: (..., vertices, 3). Points `u` lie in the unit square: (..., 2). Densities are over solid angle.

A lobe is a linearly transformed cosine: the entries xx, xz, zx and zz of its inverse matrix, (..., 4).
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Floats
from ._errors import SettingError

COSINE = (1.0, 0.0, 0.0, 1.0)
"""The lobe of a diffuse surface."""

_MAX_VERTICES = 7
_MAX_SOBOL_POINTS = 2**26


def polygon_integral(polygons: ArrayLike, lobe: ArrayLike = COSINE) -> Floats:
    """The share of the lobe that each polygon covers. For the cosine, that is the form factor."""
    return _apply("polygon_integral", 1, _axis("lobe", lobe, 4), _polygons(polygons))[..., 0]


def projected_solid_angle(polygons: ArrayLike) -> Floats:
    """The integral of the cosine over each polygon's part above the horizon."""
    return polygon_integral(polygons) * np.float32(math.pi)


def sample_polygon(polygons: ArrayLike, u: ArrayLike, lobe: ArrayLike = COSINE) -> tuple[Floats, Floats]:
    """Unit directions towards the polygons in proportion to the lobe, and their densities. A failure is all zeros."""
    results = _apply("sample_polygon", 4, _axis("u", u, 2), _axis("lobe", lobe, 4), _polygons(polygons))
    return results[..., :3], results[..., 3]


def polygon_density(polygons: ArrayLike, directions: ArrayLike, lobe: ArrayLike = COSINE) -> Floats:
    """The density with which `sample_polygon` gives each unit direction."""
    arguments = _axis("directions", directions, 3), _axis("lobe", lobe, 4), _polygons(polygons)
    return _apply("polygon_density", 1, *arguments)[..., 0]


def approximate_form_factor(triangles: ArrayLike, *, supported: bool = False) -> Floats:
    """A cheap `polygon_integral` for weighing lights. If `supported`, it is positive wherever the exact one is."""
    primitive = "supported_form_factor" if supported else "approximate_form_factor"
    return _apply(primitive, 1, _polygons(triangles, most_vertices=3))[..., 0]


def fitted_lobe(roughness: ArrayLike, view_cosine: ArrayLike, reflectance: ArrayLike = 1.0) -> tuple[Floats, Floats]:
    """The lobe and the albedo of glTF's specular reflection, for a view in the xz-plane with x ≥ 0."""
    results = _apply("fitted_lobe", 5, *map(_scalars, (roughness, view_cosine, reflectance)))
    return results[..., :4], results[..., 4]


def sample_lobe(lobe: ArrayLike, u: ArrayLike) -> Floats:
    """Unit directions from the whole lobe."""
    return _apply("sample_lobe", 3, _axis("lobe", lobe, 4), _axis("u", u, 2))


def lobe_density(lobe: ArrayLike, directions: ArrayLike) -> Floats:
    """The density with which `sample_lobe` gives each unit direction."""
    return _apply("lobe_density", 1, _axis("lobe", lobe, 4), _axis("directions", directions, 3))[..., 0]


def clamped_optimal_weight(
    density: ArrayLike,
    coefficient: ArrayLike,
    other_density: ArrayLike,
    other_coefficient: ArrayLike,
    visibility: ArrayLike = 0.5,
) -> Floats:
    """The MIS weight of the first of two techniques. A coefficient is the unshadowed light that its lobe reflects."""
    arguments = density, coefficient, other_density, other_coefficient, visibility
    return _apply("clamped_optimal_weight", 1, *map(_scalars, arguments))[..., 0]


def clip_shading_normal(normals: ArrayLike, outgoing: ArrayLike) -> Floats:
    """Tilts unit normals until the unit directions to the viewer are above their horizon."""
    return _apply("clip_shading_normal", 3, _axis("normals", normals, 3), _axis("outgoing", outgoing, 3))


def reservoir_choice(weights: ArrayLike, tickets: ArrayLike) -> tuple[NDArray[np.int64], Floats]:
    """Picks an index along the last axis in proportion to its weight, or -1 if all are zero, and gives its chance.

    Each weight needs a ticket of its own, uniform from 0 to 1.
    """
    count = np.shape(weights)[-1] if np.ndim(weights) else 0
    if not 1 <= count <= 2**24:
        raise SettingError(f"weights must have from 1 to {2**24} items along its last axis")
    results = _apply("reservoir_choice", 2, _axis("weights", weights, count), _axis("tickets", tickets, count))
    return results[..., 0].astype(np.int64), results[..., 1]


def cosine_hemisphere(u: ArrayLike) -> Floats:
    """Unit directions with the density z / π."""
    return _apply("cosine_hemisphere", 3, _axis("u", u, 2))


def uniform_triangle(u: ArrayLike) -> Floats:
    """The weights of a triangle's second and third corners, for points that are uniform over it."""
    return _apply("uniform_triangle", 2, _axis("u", u, 2))


def sobol(count: int, *, seed: int = 0, pixel: int = 0, pair: int = 0) -> Floats:
    """The first points of the Owen-scrambled Sobol sequence that `adaptive` gives a pixel for a pair of dimensions."""
    if not 0 <= count <= _MAX_SOBOL_POINTS:
        raise SettingError(f"count is {count}; it must be from 0 to {_MAX_SOBOL_POINTS}")
    return _native.sobol_points(count, seed, pixel, pair)


def _scalars(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float32)[..., None]


def _axis(name: str, values: ArrayLike, length: int) -> Floats:
    array = np.asarray(values, dtype=np.float32)
    if array.shape[-1:] != (length,):
        raise SettingError(f"{name} must have the shape (..., {length}), not {array.shape}")
    return array


def _polygons(values: ArrayLike, most_vertices: int = _MAX_VERTICES) -> Floats:
    """Each polygon's coordinates along one axis."""
    array = _axis("polygons", values, 3)
    if array.ndim < 2 or not 3 <= array.shape[-2] <= most_vertices:
        raise SettingError(f"polygons must have the shape (..., 3 to {most_vertices}, 3), not {array.shape}")
    return array.reshape(*array.shape[:-2], 3 * array.shape[-2])


def _apply(primitive: str, results: int, *arguments: Floats) -> Floats:
    """Calls the primitive for each element of the leading axes. Its results lie along the last."""
    shape = np.broadcast_shapes(*(argument.shape[:-1] for argument in arguments))
    rows = np.concatenate([np.broadcast_to(each, (*shape, each.shape[-1])) for each in arguments], axis=-1)
    flat = np.ascontiguousarray(rows.reshape(-1, rows.shape[-1]))
    return _native.apply_primitive(primitive, flat).reshape(*shape, results)
