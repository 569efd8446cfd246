// Shows one band of a film's sums.

struct Band {
    first_pixel: u32,
    pixel_count: u32,
    words_per_pixel: u32,
    // The colours that are added lie one after another from this word on.
    first_word: u32,
    colors: u32,
    has_folded: u32,
    samples: u32,
    // The pixels before this one have one sample more.
    ahead: u32,
    gain: f32,
}

@group(0) @binding(0) var<uniform> band: Band;
@group(0) @binding(1) var<storage, read> sums: array<f32>;
@group(0) @binding(2) var<storage, read> folded: array<array<f32, 3>>;
@group(0) @binding(3) var view_table: texture_3d<f32>;
@group(0) @binding(4) var linear_filter: sampler;
@group(0) @binding(5) var screen: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= band.pixel_count {
        return;
    }
    let pixel = band.first_pixel + thread.x;
    var sum = vec3f();
    if band.has_folded != 0u {
        sum = vec3f(folded[pixel][0], folded[pixel][1], folded[pixel][2]);
    }
    for (var color = 0u; color < band.colors; color++) {
        let word = thread.x * band.words_per_pixel + band.first_word + 3u * color;
        sum += vec3f(sums[word], sums[word + 1u], sums[word + 2u]);
    }
    let samples = max(band.samples + u32(pixel < band.ahead), 1u);
    let stops = log2(clamp(sum * (band.gain / f32(samples)), vec3f(1e-9), vec3f(1e9)));
    let place = ((stops - FIRST_STOP) * ENTRIES_PER_STOP + 0.5) / vec3f(textureDimensions(view_table));
    let width = textureDimensions(screen).x;
    textureStore(screen, vec2u(pixel % width, pixel / width), textureSampleLevel(view_table, linear_filter, place, 0.0));
}
