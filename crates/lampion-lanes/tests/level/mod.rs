use std::array::from_fn;

use fastrand::Rng;

use super::level::*;

/// Runs `test` on many triples of vectors that are rich in edge cases, unless the level is unsupported.
fn for_words(test: impl Fn([[u32; LANES]; 3])) {
    if !is_supported() {
        return eprintln!("skipped: this processor lacks the level");
    }
    let floats = [-0.0, 0.5, -1.0, 2_147_483_648.0, -2_147_483_904.0, 4_294_967_296.0, f32::INFINITY, f32::NAN];
    let mut random = Rng::with_seed(0);
    let mut word = || match random.u32(..6) {
        0 => floats[random.usize(..floats.len())].to_bits(),
        1 => random.i32(-3..40) as u32,
        2 => (random.f32() * 20.0 - 10.0).to_bits(),
        _ => random.u32(..),
    };
    (0..1000).for_each(|_| test(from_fn(|_| from_fn(|_| word()))));
}

/// Results are compared as text, in which all NaNs are equal and the two zeros are not.
macro_rules! assert_lanes {
    ($words:ident as $lanes:ty, |$a:ident, $b:ident, $c:ident| $($vector:expr => $scalar:expr),* $(,)?) => {$(
        let [$a, $b, $c] = $words.map(bytemuck::cast::<_, $lanes>);
        let result = $vector;
        for lane in 0..LANES {
            #[allow(unused_variables)]
            let [$a, $b, $c] = [$a, $b, $c].map(|operand| operand.lane(lane));
            let (found, expected) = (format!("{:?}", result.lane(lane)), format!("{:?}", $scalar));
            assert_eq!(found, expected, "{} of {:?}", stringify!($vector), [$a, $b, $c]);
        }
    )*};
}

macro_rules! assert_comparisons {
    ($words:ident as $lanes:ty) => {
        assert_lanes!($words as $lanes, |a, b, c|
            a.eq(b) => a == b, a.ne(b) => a != b, a.lt(b) => a < b, a.le(b) => a <= b, a.gt(b) => a > b,
            a.ge(b) => a >= b, <$lanes>::select(a.lt(b), b, c) => if a < b { b } else { c },
        );
    };
}

macro_rules! assert_integers {
    ($words:ident as $lanes:ty) => {
        assert_comparisons!($words as $lanes);
        assert_lanes!($words as $lanes, |a, b, c|
            a + b => a.wrapping_add(b), a - b => a.wrapping_sub(b), a * b => a.wrapping_mul(b),
            a / b => a.checked_div(b).unwrap_or(0), a % b => a.checked_rem(b).unwrap_or(a),
            (a & b) ^ (!b | c) => (a & b) ^ (!b | c), a << 5 => a << 5, a >> 37 => a >> 5,
            a.min(b) => a.min(b), a.max(b) => a.max(b), a.reverse_bits() => a.reverse_bits(), a.to_f32() => a as f32,
        );
    };
}

#[test]
fn floats() {
    for_words(|words| {
        assert_comparisons!(words as F32);
        assert_lanes!(words as F32, |a, b, c|
            a + b => a + b, a - b => a - b, a * b + c => a * b + c, a / b => a / b, -a => -a,
            a.mul_add(b, c) => a.mul_add(b, c), a.mul_add(b, -(a * b)) => a.mul_add(b, -(a * b)),
            a.abs() => a.abs(), a.sqrt() => a.sqrt(), a.copysign(b) => a.copysign(b),
            a.floor() => a.floor(), a.ceil() => a.ceil(), a.trunc() => a.trunc(),
            a.min(b) => if a < b { a } else { b }, a.max(b) => if a > b { a } else { b },
            a.to_u32() => a as u32, a.to_i32() => a as i32, F32::from_bits(a.to_bits()) => a,
        );
    });
}

#[test]
fn integers() {
    for_words(|words| {
        assert_integers!(words as U32);
        assert_integers!(words as I32);
        assert_lanes!(words as U32, |a, b, c|
            a << b => a.wrapping_shl(b), a >> b => a.wrapping_shr(b), a.to_i32() >> b => (a as i32).wrapping_shr(b),
            a.mul_high(b) => (u64::from(a) * u64::from(b)) >> 32, a.rotate_left(b) => a.rotate_left(b),
            a.leading_zeros() => a.leading_zeros(), a.trailing_zeros() => a.trailing_zeros(),
            a.count_ones() => a.count_ones(), a.saturating_sub(b) => a.saturating_sub(b),
        );
        assert_lanes!(words as I32, |a, b, c| a.abs() => a.wrapping_abs(), -a => a.wrapping_neg());
    });
}

#[test]
fn across_lanes() {
    for_words(|[a, b, _]| {
        let (values, mask) = (U32::from_array(a), Mask::from_bits(b[0]));
        assert_eq!(values.reduce_sum(), a.into_iter().fold(0, u32::wrapping_add));
        assert_eq!(Some(&values.reduce_min()), a.iter().min());
        assert_eq!(Some(&values.reduce_max()), a.iter().max());
        assert_eq!(values.permute(U32::from_array(b)).to_array(), b.map(|index| a[index as usize % LANES]));

        let kept: Vec<_> = (0..LANES).filter(|lane| b[0] >> lane & 1 != 0).map(|lane| a[lane]).collect();
        assert_eq!(values.compress(mask).to_array()[..mask.count()], kept);
        assert_eq!([!values, values].compress(mask)[1].to_array()[..mask.count()], kept);
        assert_eq!((mask.any(), mask.all()), (!kept.is_empty(), kept.len() == LANES));
        assert_eq!(Mask::first(kept.len()).to_bits(), (1 << kept.len()) - 1);
    });
}

/// Active lanes with good indices get their records, whatever the others ask for.
fn assert_gathers<const WORDS: usize>() {
    let records: [[u32; WORDS]; 5] = from_fn(|record| from_fn(|word| (1000 * record + word) as u32));
    for_words(|[wild, choices, flags]| {
        let (records, active) = (&records[..flags[1] as usize % 6], Mask::from_bits(flags[0]));
        let indices = from_fn(|lane| if choices[lane] % 16 == 0 { wild[lane] } else { wild[lane] % 5 });
        let gathered = <[U32; WORDS]>::gather(records, U32::from_array(indices), active);
        let from_memory = <[U32; WORDS]>::gather_at(records, &indices);
        for (lane, index) in indices.into_iter().enumerate() {
            if let Some(record) = records.get(index as usize) {
                assert_eq!(from_memory.extract(lane), *record);
                assert!(!active.lane(lane) || gathered.extract(lane) == *record);
            }
        }
    });
}

#[test]
fn gathers() {
    assert_gathers::<1>();
    assert_gathers::<2>();
    assert_gathers::<3>();
    assert_gathers::<4>();
    assert_gathers::<7>();
    assert_gathers::<8>();
    assert_gathers::<10>();
    assert_gathers::<16>();
    assert_gathers::<77>();
}
