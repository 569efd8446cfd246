//! Fits Lampion's table of linearly transformed cosines, and writes it with a record of its provenance.

mod fit;
mod lobe;
mod table;

use std::fmt::Write;
use std::path::PathBuf;

use argmin::core::Error;
use sha2::{Digest, Sha256};

use crate::lobe::lattice;
use crate::table::Table;

const ROUGHNESS_BANDS: [[f32; 2]; 4] = [[0.045, 0.1], [0.1, 0.3], [0.3, 0.6], [0.6, 1.0]];
const REFLECTANCES: [f32; 3] = [0.04, 0.5, 1.0];
const LOOKUPS_PER_BAND: usize = 256;

fn main() -> Result<(), Error> {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [folder] = arguments.as_slice() else { return Err(Error::msg("usage: ltc-fit FOLDER")) };
    if !folder.is_dir() {
        return Err(Error::msg(format!("{} is not a folder", folder.display())));
    }
    let table = Table::fit()?;
    let bytes = table.to_bytes();
    let digest: String = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    let provenance = format!(include_str!("provenance.md"), digest = digest, accuracy = accuracy_rows(&table)?);
    std::fs::write(folder.join("ltc.bin"), bytes)?;
    std::fs::write(folder.join("ltc.md"), provenance)?;
    Ok(())
}

/// A Markdown row for each band of roughness, from lookups between the cells.
fn accuracy_rows(table: &Table) -> Result<String, Error> {
    let mut rows = String::new();
    for [low, high] in ROUGHNESS_BANDS {
        write!(rows, "\n| {low} to {high} |")?;
        for reflectance in REFLECTANCES {
            let lookups = lattice(LOOKUPS_PER_BAND).map(|u| (low + (high - low) * u.x, 0.01 + 0.99 * u.y));
            let mut shares: Vec<_> =
                lookups.map(|(rough, view)| table.misplaced_share(rough, view, reflectance)).collect();
            shares.sort_by(f32::total_cmp);
            write!(rows, " {:.3} / {:.3} |", shares[LOOKUPS_PER_BAND / 2], shares[LOOKUPS_PER_BAND - 1])?;
        }
    }
    Ok(rows)
}
