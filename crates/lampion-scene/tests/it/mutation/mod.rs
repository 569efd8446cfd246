//! Damaged files load as valid scenes or are refused; they never panic. `PROPTEST_CASES` lengthens the search.

mod gltf;
mod text;

use std::ops::Range;

use lampion_scene::LoadOptions;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::gltf_file::load_files;

/// The same cases on every run.
fn search() -> ProptestConfig {
    let default = ProptestConfig::default();
    ProptestConfig { cases: 4 * default.cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..default }
}

/// Places in a file, and their new bytes.
#[derive(Debug)]
struct ByteChanges(Vec<(Index, u8)>);

impl ByteChanges {
    fn any(count: Range<usize>) -> impl Strategy<Value = Self> {
        vec(any::<(Index, u8)>(), count).prop_map(Self)
    }

    fn apply(self, bytes: &mut [u8]) {
        self.0.into_iter().for_each(|(index, byte)| *index.get_mut(bytes) = byte);
    }
}

/// Returns whether the first file loads.
fn assert_valid_or_refused(files: &[(&str, &[u8])]) -> bool {
    let result = load_files(files, &LoadOptions { time: Some(2.0), ..Default::default() });
    match &result {
        Ok(scene) => {
            scene.validate().unwrap();
            scene.framing_camera(1.5);
        }
        Err(error) => assert!(error.to_string().contains(files[0].0)),
    }
    result.is_ok()
}
