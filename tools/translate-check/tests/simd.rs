//! Every level logs what rustc's build logs, whichever lanes are active.

use translate_check::kernel::common::{Input, World};
use translate_check::{CASES, Data, simd};

fn compare(run: impl Fn(&World, &[Input], u32) -> Option<Vec<Vec<u32>>>) {
    let mut random = fastrand::Rng::with_seed(1);
    for (case, name) in CASES.iter().enumerate() {
        let data = Data::new(case);
        for inputs in data.inputs.windows(16).step_by(4) {
            for active in [u32::MAX, random.u32(..) | 1 << random.u32(..8), 1 << random.u32(..8)] {
                let Some(logs) = run(&data.world(), inputs, active) else {
                    return eprintln!("skipped: this processor lacks the level");
                };
                for (lane, (log, &input)) in logs.iter().zip(inputs).enumerate() {
                    let expected = if active >> lane & 1 != 0 { data.expected(input) } else { Vec::new() };
                    assert_eq!(*log, expected, "{name} on {input:?} in lane {lane} of {active:#b}");
                }
            }
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn avx512_agrees_with_rustc() {
    compare(simd::avx512::run);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn avx2_agrees_with_rustc() {
    compare(simd::avx2::run);
}

#[test]
fn portable_agrees_with_rustc() {
    compare(simd::portable::run);
}
