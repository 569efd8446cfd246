// The buffers of a graph, after a table of where each starts for even and for odd samples.
fn cell_start(buffer: u32, age: u32, cell: u32, words: u32) -> u32 {
    return cells[2u * buffer + ((own_random.sample + age) & 1u)] + cell * words;
}

fn sink_first_crossing(ray: Ray) -> Crossing {
    closest_rays++;
    return trace(ray, false);
}

fn sink_crosses_nothing(ray: Ray) -> bool {
    return is_clear(ray);
}

// The cell at `pixel` of a buffer that covers the picture.
fn cell_at(tile_bits: u32, pixel: u32) -> u32 {
    return cell_of(tile_bits, min(pixel, scene_job().camera.width * scene_job().camera.height - 1u));
}

fn pass_stage(first: u32, stride: u32) {
    for (own_index = first; own_index < wave_sample_count(scene_wave()); own_index += stride) {
        own_random = cell_random(TILE_BITS, own_index);
        run_pass();
    }
    tally(CLOSEST_RAYS, closest_rays);
    tally(SHADOW_RAYS, shadow_rays);
}

// A pixel's results are the picture, its squares and the further outputs. One thread adds its samples in order.
fn accumulate_stage(first: u32, stride: u32) {
    let wave = scene_wave();
    for (var pixel = first; pixel < wave.pixel_count; pixel += stride) {
        let place = (wave.first_pixel + pixel) % (arrayLength(&results) / (2u * (OUTPUTS + 1u))) * (OUTPUTS + 1u);
        var sums: array<array<vec4f, 2>, OUTPUTS + 1u>;
        for (var slot = 0u; slot <= OUTPUTS; slot++) {
            sums[slot] = load_compensated(place + slot);
        }
        var invalid_samples = 0u;
        for (own_index = pixel << wave.sample_bits; own_index < (pixel + 1u) << wave.sample_bits; own_index++) {
            own_random = cell_random(0u, own_index);
            let colors = load_outputs();
            var valid = true;
            for (var output = 0u; output < OUTPUTS; output++) {
                let fits = is_valid_color(colors[output]);
                let value = vec4f(select(vec3f(), colors[output], fits) * sample_weight(own_index), 0.0);
                let slot = output + u32(output != 0u);
                sums[slot] = compensated_sum(sums[slot], value);
                if output == 0u {
                    sums[1] = compensated_sum(sums[1], value * value);
                }
                valid &= fits;
            }
            invalid_samples += u32(!valid);
        }
        for (var slot = 0u; slot <= OUTPUTS; slot++) {
            store_compensated(place + slot, sums[slot]);
        }
        tally(INVALID_SAMPLES, invalid_samples);
    }
}
