//! A glTF file's document, and the bytes that it refers to.

use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::meshopt;
use super::schema::{Document, SUPPORTED_EXTENSIONS};
use crate::error::{Checked, Place, Within, ensure, item};
use crate::import::budget::Budget;
use crate::import::source::Source;
use crate::import::{paths, text};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// An open `.gltf` or `.glb` file of a version and with required extensions that are supported.
pub struct GltfFile {
    pub document: Document,
    pub budget: Budget,
    folder: PathBuf,
    binary_chunk: Option<Source>,
    /// Each is opened when it is first needed.
    buffers: Vec<OnceCell<Checked<Source>>>,
    /// The compressed buffer views, each decompressed when it is first needed.
    views: Vec<OnceCell<Checked<Source>>>,
}

impl GltfFile {
    pub fn open(path: &Path) -> Checked<Self> {
        let budget = Budget::new();
        let file = budget.open(path)?;
        ensure!(file.len() > 0, "the file is empty");
        let is_binary = file.slice(0, file.len().min(4))?.read::<u8>()? == b"glTF";
        let (json, binary_chunk) = if is_binary { split_chunks(&file).within("binary glTF")? } else { (file, None) };
        let document = parse(&json.read()?).within("invalid glTF")?;
        check_compatibility(&document)?;
        let buffers = vec![OnceCell::new(); document.buffers.len()];
        let views = vec![OnceCell::new(); document.buffer_views.len()];
        Ok(Self { document, budget, folder: path.parent().unwrap_or(path).into(), binary_chunk, buffers, views })
    }

    /// A buffer view's bytes and its stride, if it has one.
    pub fn view(&self, index: usize) -> Checked<(Source, Option<u8>)> {
        let view = item(&self.document.buffer_views, "buffer view", index)?;
        let bytes = match &view.extensions.meshopt {
            Some(compressed) => {
                let buffer = self.buffer(compressed.buffer)?;
                self.views[index].get_or_init(|| meshopt::decompress(compressed, buffer, &self.budget)).clone()
            }
            None => self.buffer(view.buffer)?.slice(view.byte_offset, view.byte_length),
        };
        Ok((bytes.within(Place("buffer view", index, ""))?, view.byte_stride))
    }

    fn buffer(&self, index: usize) -> Checked<&Source> {
        let buffer = item(&self.buffers, "buffer", index)?.get_or_init(|| self.open_buffer(index));
        buffer.as_ref().within(Place("buffer", index, ""))
    }

    fn open_buffer(&self, index: usize) -> Checked<Source> {
        let buffer = &self.document.buffers[index];
        let bytes = match (&buffer.uri, &self.binary_chunk) {
            (Some(uri), _) => self.resolve(uri)?,
            (None, Some(chunk)) if index == 0 => chunk.clone(),
            _ => return Err("it has neither a URI nor a binary chunk".into()),
        };
        bytes.slice(0, buffer.byte_length)
    }

    /// The bytes of a data URI, or of a file named relative to this one. No other URI is followed.
    pub fn resolve(&self, uri: &str) -> Checked<Source> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, base64) = data.split_once(";base64,").ok_or("its data URI is not in base64")?;
            return STANDARD_PAD_INDIFFERENT.decode(base64).map(Source::memory).within("its data URI");
        }
        let relative = text::decode(&percent_decode_str(uri).collect::<Vec<_>>()).replace('\\', "/");
        let has_scheme = uri.split('/').next().is_some_and(|first| first.contains(':'));
        let has_root =
            matches!(Path::new(&relative).components().next(), Some(Component::RootDir | Component::Prefix(_)));
        ensure!(!has_scheme && !has_root, "{uri:?} is neither a relative path nor a data URI, so it is not fetched");
        let path = paths::find(&[&self.folder], &relative)?.unwrap_or_else(|| self.folder.join(relative));
        self.budget.open(&path).within(path.display())
    }
}

/// The JSON chunk of a `.glb` file, and its binary chunk if it has one.
fn split_chunks(file: &Source) -> Checked<(Source, Option<Source>)> {
    const HEADER_BYTES: u64 = 12;
    const CHUNK_HEADER_BYTES: u64 = 8;
    let [_, version, length] = file.slice(0, HEADER_BYTES)?.read::<[u32; 3]>()?[0];
    ensure!(version == 2, "version {version} is not supported, only version 2");
    let file = file.slice(0, length.into())?;
    let chunk_at = |offset: u64, kind: &[u8; 4]| -> Checked<Option<Source>> {
        let [length, found] = file.slice(offset, CHUNK_HEADER_BYTES)?.read::<[u32; 2]>()?[0];
        let chunk = file.slice(offset + CHUNK_HEADER_BYTES, length.into())?;
        Ok((&found.to_le_bytes() == kind).then_some(chunk))
    };
    let json = chunk_at(HEADER_BYTES, b"JSON")?.ok_or("the first chunk is not JSON")?;
    let json_end = HEADER_BYTES + CHUNK_HEADER_BYTES + json.len();
    Ok((json, if json_end < file.len() { chunk_at(json_end, b"BIN\0")? } else { None }))
}

fn parse(json: &[u8]) -> Checked<Document> {
    let json = json.strip_prefix(BYTE_ORDER_MARK).unwrap_or(json);
    let mut reader = serde_json::Deserializer::from_slice(json);
    let error = match serde_path_to_error::deserialize(&mut reader) {
        Ok(document) => return reader.end().map(|()| document).map_err(|error| error.to_string()),
        Err(error) => error.to_string(),
    };
    // glTF lets an integer be written as `3.0` or `3e0`. That is rare, so only such files pay for a second pass.
    if !error.contains("invalid type: floating point") {
        return Err(error);
    }
    let mut tree = serde_json::from_slice(json).map_err(|error| error.to_string())?;
    make_integers(&mut tree);
    serde_path_to_error::deserialize(tree).map_err(|error| error.to_string())
}

/// Turns whole numbers into integers.
fn make_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(fields) => fields.values_mut().for_each(make_integers),
        _ => {
            if let Some(number) = value.as_f64().filter(|&number| number as u64 as f64 == number) {
                *value = (number as u64).into();
            }
        }
    }
}

fn check_compatibility(document: &Document) -> Checked {
    let asset = document.asset.as_ref().ok_or("invalid glTF: it has no `asset`")?;
    ensure!(asset.version.starts_with("2."), "glTF {} is not supported, only 2.0", asset.version);
    let needed = asset.min_version.as_deref().unwrap_or("2.0");
    ensure!(needed == "2.0", "it needs glTF {needed}, and only 2.0 is supported");
    let required = document.extensions_required.iter().map(String::as_str);
    let unsupported: Vec<_> = required.filter(|name| !SUPPORTED_EXTENSIONS.contains(name)).collect();
    ensure!(unsupported.is_empty(), "it requires an unsupported extension: {}", unsupported.join(", "));
    Ok(())
}
