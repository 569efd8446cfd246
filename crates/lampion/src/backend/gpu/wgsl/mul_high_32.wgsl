fn mul_high(a: u32, b: u32) -> u32 {
    let carried = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let middle = (a & 0xffffu) * (b >> 16u) + (carried & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (carried >> 16u) + (middle >> 16u);
}
