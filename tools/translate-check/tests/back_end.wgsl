// Runs CASE for each input, and keeps a hash of its log.

@group(0) @binding(0) var<storage> settings_quads: array<vec4u>;
@group(0) @binding(1) var<storage> all_words: array<u32>;
@group(0) @binding(2) var<storage> sample_words: array<u32>;
@group(0) @binding(3) var<storage> input_quads: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> hashes: array<u32>;

var<private> log_hash: u32;

fn world_settings_quad(index: u32) -> vec4u { return settings_quads[index]; }
fn world_words_word(index: u32) -> u32 { return all_words[index]; }
fn world_samples_word(index: u32) -> u32 { return sample_words[index]; }
fn world_nothing_word(index: u32) -> u32 { return 0u; }
fn world_blocks_quad(index: u32) -> vec4u {
    let first = 4u * index;
    return vec4u(all_words[first], all_words[first + 1u], all_words[first + 2u], all_words[first + 3u]);
}

fn sink_word(value: u32) { log_hash = (log_hash ^ value) * 16777619u + 1u; }
fn sink_float(value: f32) { sink_word(select(bitcast<u32>(value), 0u, value == 0.0)); }
fn sink_pair(value: Pair) {
    let quads = pack_pair(value);
    sink_word(quads[0].x);
    sink_word(unpack_pair(quads).b);
}

fn supplied(number: u32) -> u32 { return number ^ 77u; }

fn mul_high(a: u32, b: u32) -> u32 {
    let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let carry = ((a & 0xffffu) * (b >> 16u) + (middle & 0xffffu)) >> 16u;
    return (a >> 16u) * (b >> 16u) + (middle >> 16u) + carry;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    // Keeps every binding in the layout.
    _ = &settings_quads;
    _ = &all_words;
    _ = &sample_words;
    CASE(unpack_input(array(input_quads[id.x])));
    hashes[id.x] = log_hash;
}
