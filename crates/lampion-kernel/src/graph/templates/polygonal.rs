//! `polygonal-light-sampling`: every emissive triangle, sampled once for each lobe (Peters 2021, "BRDF Importance
//! Sampling for Polygonal Lights").

use crate::builtin::max;
use crate::graph::{
    LIGHT_ALONE, POWER_HEURISTIC, Ports, Shading, bounce_to_light, draw, emitter_at, emitter_count, if_visible,
    light_counts, light_seen, other_light_probability, other_lights, sample_emitter, scatters, shading_at,
};
use crate::light::resampled_target::LobeTechniques;
use crate::math::TINY;
use crate::random::{Random, unit_point};
use crate::scene::{NONE, Scene};
use crate::vector::{Rgb, Vec2};

/// Clamped optimal MIS, the balance heuristic, the weighted balance heuristic, and each technique alone.
const POLYGON_ESTIMATORS: usize = 5;
/// From here each triangle has two dimensions for the diffuse lobe, then two for the specular one.
const POLYGON_DIMENSION: u32 = 16;

/// Writes five estimates from the same samples (Peters 2021).
pub fn polygonal_shade(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let found = ports.load_hits();
    let mut common = light_seen(scene, found);
    let mut colors = [Rgb::ZERO; POLYGON_ESTIMATORS];
    if scatters(scene, found) {
        let shading = shading_at(scene, found, random, true);
        let draws = draw(random);
        common = common + other_lights(scene, &shading, draws, ports);
        if let Some(arriving) = bounce_to_light(scene, &shading, draws, light_counts(scene).environment == 0, ports) {
            let weighting = if arriving.light.emitter == NONE { POWER_HEURISTIC } else { LIGHT_ALONE };
            common = common + arriving.weighted(weighting, other_light_probability(scene));
        }
        colors = every_triangle(scene, &shading, random, ports);
    }
    for estimator in 0..POLYGON_ESTIMATORS {
        ports.store_colors(estimator as u32, common + colors[estimator]);
    }
}

fn every_triangle(
    scene: &Scene,
    shading: &Shading,
    random: Random,
    ports: &mut impl Ports,
) -> [Rgb; POLYGON_ESTIMATORS] {
    let mut colors = [Rgb::ZERO; POLYGON_ESTIMATORS];
    let lobes = shading.lobes(scene, 1);
    for index in 0..emitter_count(scene) {
        let emitter = emitter_at(scene, index);
        if lobes.target(emitter, true) == 0.0 {
            continue;
        }
        let techniques = lobes.techniques(emitter);
        let words = random.words(POLYGON_DIMENSION + 4 * index);
        for lobe in 0..1 + lobes.has_specular() as usize {
            let specular = lobe == 1;
            if let Some(barycentric) = techniques.sample(specular, unit_point(words[2 * lobe], words[2 * lobe + 1])) {
                let light = sample_emitter(scene, shading, emitter, barycentric);
                let value = if_visible(shading, light, shading.reflect(scene, light).value, ports);
                let weights = polygon_weights(scene, &techniques, specular, barycentric);
                for estimator in 0..POLYGON_ESTIMATORS {
                    colors[estimator] = value.mul_add(weights[estimator], colors[estimator]);
                }
            }
        }
    }
    colors
}

/// What one lobe's sample counts in each estimator. The diffuse technique fills in where the specular one, alone,
/// would not reach.
#[inline]
fn polygon_weights(
    scene: &Scene,
    techniques: &LobeTechniques,
    specular: bool,
    barycentric: Vec2,
) -> [f32; POLYGON_ESTIMATORS] {
    let alone = 1.0 / max(techniques.lobe_concentration(specular, barycentric), TINY);
    let beyond_specular = techniques.lobe_concentration(true, barycentric) == 0.0;
    [
        techniques.weight(specular, barycentric, scene.job.graph.projected_solid_angle_mis_visibility),
        techniques.weight(specular, barycentric, 0.0),
        techniques.weight(specular, barycentric, 1.0),
        if specular { 0.0 } else { alone },
        if specular || beyond_specular { alone } else { 0.0 },
    ]
}
