// Runs a loop of `words[0]` iterations that has no closed form.

@group(0) @binding(0) var<storage, read_write> words: array<u32, 4>;

@compute @workgroup_size(1)
fn main() {
    var state = 0u;
    for (var index = 0u; index < words[0]; index++) {
        state = (state * 3u) ^ index;
    }
    words[1] = state;
}
