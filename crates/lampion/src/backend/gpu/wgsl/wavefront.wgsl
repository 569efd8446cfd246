// The queues of a wave, the sink that fills them, and the stages that drain them. Each `*_stage` is an entry point.

struct Uniforms {
    job: array<vec4u, JOB_QUADS>,
    wave: array<vec4u, WAVE_QUADS>,
    // Where each of the scene's buffers starts in the heap.
    starts: array<vec4u, START_QUADS>,
}

struct Round {
    paths: atomic<u32>,
    sightings: atomic<u32>,
    // Diffuse arrivals fill their queue from the front, and the others from the back.
    diffuse: atomic<u32>,
    glossy: atomic<u32>,
}

struct Counters {
    // Closest rays, shadow rays and invalid samples, each as a low and a high word.
    statistics: array<atomic<u32>, 6>,
    lessons: atomic<u32>,
    padding: u32,
    rounds: array<Round>,
}

@group(0) @binding(0) var<uniform> uniforms: Uniforms;
@group(0) @binding(1) var<storage, read_write> counters: Counters;
@group(0) @binding(2) var<storage, read_write> paths: array<array<vec4u, PATH_QUADS>>;
@group(0) @binding(3) var<storage, read_write> arrivals: array<array<vec4u, ARRIVAL_QUADS>>;
// The hit, then the index of its path.
@group(0) @binding(4) var<storage, read_write> sightings: array<array<vec4u, 2>>;
@group(0) @binding(5) var<storage, read_write> deposits: array<vec4f>;
// A pixel's sums, a pilot's lessons, or rays that become their crossings.
@group(0) @binding(6) var<storage, read_write> results: array<vec4u>;

const CLOSEST_RAYS = 0u;
const SHADOW_RAYS = 2u;
const INVALID_SAMPLES = 4u;
const FIRST_LATE_SAMPLE = 1024u;

var<private> current_path: u32;
var<private> shadow_rays: u32;
var<private> waiting_links: array<u32, WAITING_LINKS>;

// Functions, with blank lines only between them.

fn scene_job_quad(index: u32) -> vec4u {
    return uniforms.job[index];
}

fn scene_wave_quad(index: u32) -> vec4u {
    return uniforms.wave[index];
}

// Unlike the kernel's own array, this one is not cleared for each ray.
fn store_waiting(waiting: ptr<function, Waiting>, height: u32, link: u32) {
    waiting_links[height] = link;
}

fn load_waiting(waiting: ptr<function, Waiting>, height: u32) -> u32 {
    return waiting_links[height];
}

fn tally(statistic: u32, count: u32) {
    if count != 0u && atomicAdd(&counters.statistics[statistic], count) > ~count {
        atomicAdd(&counters.statistics[statistic + 1u], 1u);
    }
}

fn is_clear(ray: Ray) -> bool {
    shadow_rays++;
    return trace(ray, true).hit.triangle == NONE;
}

fn sink_extend(path: Path) {
    paths[atomicAdd(&counters.rounds[scene_wave().bounce + 1u].paths, 1u)] = pack_path(path);
}

fn sink_sight(sighting: Sighting) {
    let index = atomicAdd(&counters.rounds[scene_wave().bounce].sightings, 1u);
    sightings[index] = array(pack_hit(sighting.hit)[0], vec4u(current_path));
}

fn sink_shade(arrival: Arrival, kind: u32) {
    var index: u32;
    if kind != SHADE_KIND_DIFFUSE {
        index = arrayLength(&arrivals) - 1u - atomicAdd(&counters.rounds[scene_wave().bounce].glossy, 1u);
    } else {
        index = atomicAdd(&counters.rounds[scene_wave().bounce].diffuse, 1u);
    }
    arrivals[index] = pack_arrival(arrival);
}

fn sink_connect(shadow: ShadowRay) {
    if is_clear(shadow.ray) {
        sink_deposit(shadow.target_, shadow.value);
    }
}

fn sink_teach(ray: Ray, lesson: Lesson) {
    let quads = pack_lesson(lesson_after_test(lesson, is_clear(ray)));
    let first = atomicAdd(&counters.lessons, 1u) * LESSON_QUADS;
    for (var quad = 0u; quad < LESSON_QUADS; quad++) {
        results[first + quad] = quads[quad];
    }
}

fn sink_deposit(deposit: u32, value: vec3f) {
    deposits[deposit] += vec4f(value, 0.0);
}

// Runs with a bounce of −1, so that its paths are those of round 0.
fn start_stage(first: u32, stride: u32) {
    for (var index = first; index < wave_sample_count(scene_wave()); index += stride) {
        start_path(index);
    }
}

fn trace_stage(first: u32, stride: u32) {
    let count = atomicLoad(&counters.rounds[scene_wave().bounce].paths);
    tally(CLOSEST_RAYS, select(0u, count, first == 0u));
    for (current_path = first; current_path < count; current_path += stride) {
        let hit = trace(path_ray(unpack_path(paths[current_path])), false).hit;
        arrive(unpack_path(paths[current_path]), hit);
    }
}

fn emission_stage(first: u32, stride: u32) {
    let count = atomicLoad(&counters.rounds[scene_wave().bounce].sightings);
    for (var index = first; index < count; index += stride) {
        let sighting = sightings[index];
        gather_emission(Sighting(unpack_path(paths[sighting[1].x]), unpack_hit(array(sighting[0]))));
    }
}

fn scatter_stage(first: u32, stride: u32) {
    let diffuse = atomicLoad(&counters.rounds[scene_wave().bounce].diffuse);
    let count = diffuse + atomicLoad(&counters.rounds[scene_wave().bounce].glossy);
    var layers: LayeredBsdf;
    for (var index = first; index < count; index += stride) {
        scatter(unpack_arrival(arrivals[select(arrayLength(&arrivals) - count + index, index, index < diffuse)]), &layers);
    }
    tally(SHADOW_RAYS, shadow_rays);
}

// The layers of one sample's deposits in one plane.
fn join_branches(plane: u32, sample: u32) -> array<vec3f, 3> {
    let per_sample = wave_deposits_per_sample(scene_wave());
    let first = plane * wave_plane_size(scene_wave()) + sample * per_sample;
    var layers = array(deposits[first].xyz, vec3f(), vec3f());
    for (var deposit = first + 1u; deposit < first + per_sample; deposit += 2u) {
        layers[1] += deposits[deposit].xyz;
        layers[2] += deposits[deposit + 1u].xyz;
    }
    return layers;
}

// The same value, which a compiler cannot reassociate, because it does not know that no pilot is resolved.
fn opaque(value: vec4f) -> vec4f {
    return bitcast<vec4f>(bitcast<vec4u>(value) ^ vec4u(scene_wave().pilot_pixels));
}

// Kahan's summation, of a sum and its rounding error.
fn compensated_sum(before: array<vec4f, 2>, value: vec4f) -> array<vec4f, 2> {
    let step = opaque(value - before[1]);
    let after = opaque(before[0] + step);
    // Squares may overflow, and must then stay infinite.
    return array(after, select(vec4f(), opaque(after - before[0]) - step, abs(after) < vec4f(3.0e38)));
}

// The rounding errors are in the second half of the results.
fn load_compensated(place: u32) -> array<vec4f, 2> {
    return array(bitcast<vec4f>(results[place]), bitcast<vec4f>(results[place + arrayLength(&results) / 2u]));
}

fn store_compensated(place: u32, sum: array<vec4f, 2>) {
    results[place] = bitcast<vec4u>(sum[0]);
    results[place + arrayLength(&results) / 2u] = bitcast<vec4u>(sum[1]);
}

fn add_compensated(place: u32, value: vec4f) {
    store_compensated(place, compensated_sum(load_compensated(place), value));
}

// Adds a sample to `sums`, and its light groups and guides to the results from `extras` on.
fn resolve_planes(sums: ptr<function, PixelSums>, extras: u32, sample: u32) -> bool {
    let groups = scene_features().light_groups;
    var layers = join_branches(0u, sample);
    for (var group = 1u; group < groups; group++) {
        let more = join_branches(group, sample);
        layers = array(layers[0] + more[0], layers[1] + more[1], layers[2] + more[2]);
    }
    let weight = sample_weight(sample);
    let valid = resolve_sample(sums, layers, weight);
    for (var group = 0u; valid && group < groups; group++) {
        let own = join_branches(group, sample);
        add_compensated(extras + group, vec4f((own[0] + own[1] + own[2]) * weight, 0.0));
    }
    for (var guide = 0u; groups + guide < features_extra_sums(scene_features()); guide++) {
        add_compensated(extras + groups + guide, deposits[guide_target(sample) + guide] * weight);
    }
    return valid;
}

// One thread adds a pixel's samples in order. Early ones go straight into its sums, which therefore do not depend on
// how the samples were batched. Later ones, which only a long render has, are added in short runs with compensation.
fn resolve_stage(first: u32, stride: u32) {
    let wave = scene_wave();
    let quads_per_pixel = 3u + features_extra_sums(scene_features());
    let is_late = wave.first_sample >= FIRST_LATE_SAMPLE;
    let run = select(1u << wave.sample_bits, min(1u << wave.sample_bits, 16u), is_late);
    for (var pixel = first; pixel < wave.pixel_count; pixel += stride) {
        let place = (wave.first_pixel + pixel) % (arrayLength(&results) / (2u * quads_per_pixel)) * quads_per_pixel;
        var invalid_samples = 0u;
        for (var start = pixel << wave.sample_bits; start < (pixel + 1u) << wave.sample_bits; start += run) {
            var sums = PixelSums();
            if !is_late {
                sums = unpack_pixel_sums(array(results[place], results[place + 1u], results[place + 2u]));
            }
            for (var sample = start; sample < start + run; sample++) {
                invalid_samples += u32(!resolve_planes(&sums, place + 3u, sample));
            }
            var quads = pack_pixel_sums(sums);
            for (var quad = 0u; quad < 3u; quad++) {
                if is_late {
                    add_compensated(place + quad, bitcast<vec4f>(quads[quad]));
                } else {
                    results[place + quad] = quads[quad];
                }
            }
        }
        tally(INVALID_SAMPLES, invalid_samples);
    }
}

fn query_stage(first: u32, stride: u32) {
    for (var place = 2u * first; place < arrayLength(&results); place += 2u * stride) {
        let quads = pack_crossing(trace(unpack_ray(array(results[place], results[place + 1u])), false));
        results[place] = quads[0];
        results[place + 1u] = quads[1];
    }
}
