//! `ris-projected-solid-angle`: the estimator of [`crate::light::resampled`], with its constants as settings.

use crate::builtin::max;
use crate::builtin::mul_high;
use crate::graph::{
    BSDF_ALONE, Draws, LIGHT_ALONE, POWER_HEURISTIC, Ports, RayHit, Shading, bounce_to_light, draw, emitter_at,
    if_visible, light_counts, light_estimate, light_seen, light_weight, punctual_light_through,
    punctual_or_environment, sample_emitter, scatters, shading_at,
};
use crate::light::resampled::Resampling;
use crate::light::resampled_target::{LobeTechniques, TwoLobes};
use crate::math::TINY;
use crate::random::{Random, unit_float, unit_point};
use crate::scene::{NONE, Scene};
use crate::vector::{Rgb, Vec2};

/// The LTC sample takes this dimension and the next. With one shadow ray, the one after them picks the lobe.
const LTC_DIMENSION: u32 = 12;
/// The candidates start here, and the normalisation candidates 64 later.
const RIS_CANDIDATE_DIMENSION: u32 = 16;
/// The diffuse lobe's albedo, with nothing taken for Fresnel reflection.
const WHOLE_DIFFUSE_ALBEDO: u32 = 1;
/// The diffuse lobe's albedo, less what the specular lobe reflects in this view.
const VIEW_DEPENDENT_ALBEDO: u32 = 2;

/// Light and BSDF samples together.
pub fn ris_shade(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let found = ports.load_hits();
    let color = light_seen(scene, found) + ris_direct_light(scene, found, random, POWER_HEURISTIC, ports);
    ports.store_color(color);
}

/// Light samples alone, but for mirrors and glass.
pub fn ris_shade_light(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let found = ports.load_hits();
    let color = light_seen(scene, found) + ris_direct_light(scene, found, random, LIGHT_ALONE, ports);
    ports.store_color(color);
}

/// BSDF samples alone, but for punctual lights.
pub fn ris_shade_bsdf(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let found = ports.load_hits();
    let color = light_seen(scene, found) + ris_direct_light(scene, found, random, BSDF_ALONE, ports);
    ports.store_color(color);
}

/// One light, drawn uniformly, and one BSDF sample. A draw that lands on any mesh resamples among all triangles.
fn ris_direct_light(scene: &Scene, found: RayHit, random: Random, weighting: u32, ports: &mut impl Ports) -> Rgb {
    if !scatters(scene, found) {
        return Rgb::ZERO;
    }
    let shading = shading_at(scene, found, random, true);
    let draws = draw(random);
    let counts = light_counts(scene);
    let probability = 1.0 / counts.total.max(1) as f32;
    let light = mul_high(draws.light_ticket, counts.total);
    let on_mesh = light >= counts.punctual && light < counts.punctual + counts.meshes;
    let mut color = punctual_light_through(scene, &shading, ports);
    if !on_mesh && light < counts.total {
        let sample = punctual_or_environment(scene, &shading, light, draws.light_point);
        color = color + light_estimate(scene, &shading, sample, probability, weighting, ports);
    }

    let bounced = bounce_to_light(scene, &shading, draws, weighting == LIGHT_ALONE, ports);
    let mut found_emitter = NONE;
    if let Some(arriving) = bounced {
        if arriving.light.emitter == NONE || weighting != POWER_HEURISTIC {
            color = color + arriving.weighted(weighting, probability);
        } else {
            found_emitter = arriving.light.emitter;
        }
    }
    let resamples = on_mesh && weighting != BSDF_ALONE;
    if !resamples && found_emitter == NONE {
        return color;
    }

    let lobes = ris_lobes(scene, &shading);
    let resampling = Resampling {
        random,
        first_dimension: RIS_CANDIDATE_DIMENSION,
        candidates: scene.job.graph.ris_candidate_count,
        normalization_candidates: scene.job.graph.ris_normalization_candidate_count,
        approximate: scene.job.graph.ris_target != 0,
        probability: probability * counts.meshes as f32,
    };
    // Light samples alone need no surrogate density but a positive one, which a normalisation of zero gives.
    let normalization = if weighting == POWER_HEURISTIC { resampling.normalization(scene, &lobes) } else { 0.0 };
    if resamples {
        let selection = Selection { resampling, normalization, weighting };
        color = color + resampled_light(scene, &shading, &lobes, selection, draws, ports);
    }
    if found_emitter != NONE
        && let Some(arriving) = bounced
    {
        let emitter = emitter_at(scene, found_emitter);
        let surrogate = resampling.surrogate_rate(emitter, resampling.weigh(&lobes, emitter), normalization);
        let concentration = ris_concentration(scene, &lobes.techniques(emitter), arriving.light.barycentric);
        color = color + arriving.weighted(weighting, surrogate * concentration);
    }
    color
}

fn ris_lobes(scene: &Scene, shading: &Shading) -> TwoLobes {
    let lobes = shading.lobes(scene, scene.job.graph.ris_ltc_step);
    match scene.job.graph.ris_diffuse_albedo {
        WHOLE_DIFFUSE_ALBEDO => lobes.with_diffuse_albedo(shading.diffuse_albedo()),
        VIEW_DEPENDENT_ALBEDO => {
            lobes.with_diffuse_albedo(shading.diffuse_albedo() * (Rgb::ONE - shading.specular_albedo()))
        }
        _ => lobes,
    }
}

/// How a triangle is chosen, and weighted against the BSDF.
#[derive(Clone, Copy)]
struct Selection {
    resampling: Resampling,
    normalization: f32,
    weighting: u32,
}

/// Resamples a triangle, and samples it once for each lobe or for a random one.
fn resampled_light(
    scene: &Scene,
    shading: &Shading,
    lobes: &TwoLobes,
    selection: Selection,
    draws: Draws,
    ports: &mut impl Ports,
) -> Rgb {
    let resampling = selection.resampling;
    let reservoir = resampling.resample(scene, lobes);
    let Some(chosen) = reservoir.chosen() else { return Rgb::ZERO };
    let emitter = emitter_at(scene, chosen);
    let rate = resampling.rate(emitter, reservoir);
    let surrogate = resampling.surrogate_rate(emitter, reservoir.chosen_weight(), selection.normalization);
    let techniques = lobes.techniques(emitter);
    let one_ray = scene.job.graph.ris_shadow_rays == 1;
    let words = resampling.random.words(LTC_DIMENSION);

    let mut color = Rgb::ZERO;
    for turn in 0..2_u32 {
        if turn == 1 && (one_ray || !lobes.has_specular()) {
            break;
        }
        let specular = if one_ray { unit_float(words[2]) < techniques.specular_share() } else { turn == 1 };
        let point = if specular { unit_point(words[0], words[1]) } else { draws.emitter_point };
        if let Some(barycentric) = techniques.sample(specular, point) {
            let light = sample_emitter(scene, shading, emitter, barycentric);
            let reflected = shading.reflect(scene, light);
            let concentration = ris_concentration(scene, &techniques, barycentric);
            let share = if one_ray {
                1.0 / max(concentration, TINY)
            } else {
                techniques.weight(specular, barycentric, scene.job.graph.projected_solid_angle_mis_visibility)
            };
            let density = surrogate * concentration * light.density;
            let weight = light_weight(selection.weighting, density, reflected.bsdf_density) * share / rate;
            color = color + if_visible(shading, light, reflected.value * weight, ports);
        }
    }
    color
}

/// The density of all samples at a point of their triangle, as a multiple of that of one sample by area.
#[inline]
fn ris_concentration(scene: &Scene, techniques: &LobeTechniques, barycentric: Vec2) -> f32 {
    if scene.job.graph.ris_shadow_rays != 1 {
        return techniques.concentration(barycentric);
    }
    let share = techniques.specular_share();
    share * techniques.lobe_concentration(true, barycentric)
        + (1.0 - share) * techniques.lobe_concentration(false, barycentric)
}
