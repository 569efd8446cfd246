//! The SIMD translation at each level, with the little that a back end supplies.

macro_rules! level {
    ($level:ident) => {
        #[doc = concat!("The translation over `lampion_lanes::", stringify!($level), "`.")]
        pub mod $level {
            use lampion_lanes::$level::*;

            use crate::kernel::common::{self as scalar, Log as _};

            include!(concat!(env!("OUT_DIR"), "/simd.rs"));

            struct Logs(Vec<Vec<u32>>);

            impl Logs {
                #[inline(never)]
                fn each(&mut self, active: u32, log: &dyn Fn(&mut Vec<u32>, usize)) {
                    assert_ne!(active, 0, "a sink was called without an active lane");
                    (0..LANES).filter(|lane| active >> lane & 1 != 0).for_each(|lane| log(&mut self.0[lane], lane));
                }
            }

            impl Log for Logs {
                fn word(&mut self, value: U32, active: Mask) {
                    self.each(active.to_bits(), &|log, lane| log.word(value.lane(lane)));
                }

                fn float(&mut self, value: F32, active: Mask) {
                    self.each(active.to_bits(), &|log, lane| log.float(value.lane(lane)));
                }

                fn pair(&mut self, Pair { a, b }: Pair, active: Mask) {
                    self.each(active.to_bits(), &|log, lane| {
                        log.pair(scalar::Pair { a: a.lane(lane), b: b.lane(lane) })
                    });
                }
            }

            fn supplied(number: U32, _: Mask) -> U32 {
                number ^ U32::splat(77)
            }

            /// The logs of one vector of paths, of which those in the bits of `active` run. `None` if unsupported.
            #[allow(unused_unsafe, reason = "the portable level needs no features")]
            pub fn run(world: &scalar::World, inputs: &[scalar::Input], active: u32) -> Option<Vec<Vec<u32>>> {
                is_supported().then(|| {
                    let mut logs = Logs(vec![Vec::new(); LANES]);
                    let input = Input::gather(inputs, U32::lane_indices(), Mask::splat(true));
                    // SAFETY: the level is supported.
                    unsafe { run_case(world, input, &mut logs, Mask::from_bits(active)) };
                    logs.0
                })
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
level!(avx512);
#[cfg(target_arch = "x86_64")]
level!(avx2);
level!(portable);
