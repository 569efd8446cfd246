//! Typed arrays in buffers: packed, interleaved, quantized or sparse.
//!
//! Packed floats and 32-bit indices go from the file to the mesh in one copy. Everything else takes one loop that
//! is specialised for its component type.

use std::ops::Range;

use bytemuck::Pod;

use super::file::GltfFile;
use super::schema::Sparse;
use crate::error::{Checked, Place, Within, ensure, item};
use crate::import::source::Source;

#[derive(Clone, Copy, PartialEq)]
pub enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn from_code(code: u32) -> Checked<Self> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(format!("{code} is not a component type")),
        })
    }

    fn bytes(self) -> u64 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }
}

/// How elements of `width` components lie in a run of bytes.
#[derive(Clone, Copy)]
struct Layout {
    component: Component,
    normalized: bool,
    width: usize,
    /// Bytes from one element to the next, unless they are packed.
    stride: Option<u8>,
}

impl Layout {
    fn element_bytes(self) -> u64 {
        self.width as u64 * self.component.bytes()
    }

    fn stride(self) -> u64 {
        self.stride.map_or(self.element_bytes(), u64::from)
    }

    fn is_packed(self, component: Component) -> bool {
        self.component == component && self.stride() == self.element_bytes()
    }

    /// The bytes of a range of the elements that begin at `offset`.
    fn select(self, bytes: &Source, offset: u64, range: Range<u32>) -> Checked<Source> {
        ensure!(self.stride() >= self.element_bytes(), "its stride is less than the size of an element");
        let length = (range.len() as u64).checked_sub(1).map_or(0, |last| last * self.stride() + self.element_bytes());
        bytes.slice(offset.saturating_add(u64::from(range.start) * self.stride()), length)
    }

    /// Converts each `Stored` component to a `Wide` one, of which a `T` holds `self.width`.
    fn widen<Stored: Pod, Wide: Pod, T: Pod>(
        self,
        bytes: &Source,
        convert: impl Fn(Stored) -> Wide,
    ) -> Checked<Vec<T>> {
        let bytes = bytes.read::<u8>()?;
        let widen_element = |stored: &[u8]| {
            let mut element = T::zeroed();
            let components: &mut [Wide] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut element));
            for (wide, stored) in components.iter_mut().zip(stored.chunks_exact(size_of::<Stored>())) {
                *wide = convert(bytemuck::pod_read_unaligned(stored));
            }
            element
        };
        Ok(bytes.chunks(self.stride() as usize).map(widen_element).collect())
    }

    fn floats<T: Pod>(self, bytes: &Source) -> Checked<Vec<T>> {
        let scale = |value: f32, full: f32| if self.normalized { (value / full).max(-1.0) } else { value };
        match self.component {
            _ if self.is_packed(Component::F32) => bytes.read(),
            Component::F32 => self.widen(bytes, |value: f32| value),
            Component::I8 => self.widen(bytes, |value: i8| scale(value.into(), i8::MAX.into())),
            Component::U8 => self.widen(bytes, |value: u8| scale(value.into(), u8::MAX.into())),
            Component::I16 => self.widen(bytes, |value: i16| scale(value.into(), i16::MAX.into())),
            Component::U16 => self.widen(bytes, |value: u16| scale(value.into(), u16::MAX.into())),
            Component::U32 => Err("only indices may be 32-bit integers".into()),
        }
    }

    fn indices(self, bytes: &Source) -> Checked<Vec<u32>> {
        match self.component {
            _ if self.is_packed(Component::U32) => bytes.read(),
            Component::U32 => self.widen(bytes, |index: u32| index),
            Component::U16 => self.widen(bytes, |index: u16| u32::from(index)),
            Component::U8 => self.widen(bytes, |index: u8| u32::from(index)),
            _ => Err("indices must be unsigned integers".into()),
        }
    }
}

/// Turns bytes of some layout into values.
type Decode<T> = fn(Layout, &Source) -> Checked<Vec<T>>;

/// An accessor whose elements all lie inside its buffer view.
#[derive(Clone)]
pub struct Accessor<'a> {
    file: &'a GltfFile,
    place: Place<'static>,
    layout: Layout,
    count: u32,
    /// Without bytes, the elements are zero.
    bytes: Option<Source>,
    sparse: Option<&'a Sparse>,
}

impl<'a> Accessor<'a> {
    pub fn open(file: &'a GltfFile, index: usize) -> Checked<Self> {
        let accessor = item(&file.document.accessors, "accessor", index)?;
        let place = Place("accessor", index, "");
        let width = match accessor.shape.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            other => {
                return Err(format!("{place}: its type is {other:?} where a scalar, a vector or a MAT4 is needed"));
            }
        };
        let view = accessor.buffer_view.map(|view| file.view(view)).transpose()?;
        let component = Component::from_code(accessor.component_type).within(place)?;
        let stride = view.as_ref().and_then(|&(_, stride)| stride);
        let layout = Layout { component, normalized: accessor.normalized, width, stride };
        let bytes = view.map(|(bytes, _)| layout.select(&bytes, accessor.byte_offset, 0..accessor.count));
        let bytes = bytes.transpose().within(place)?;
        Ok(Self { file, place, layout, count: accessor.count, bytes, sparse: accessor.sparse.as_ref() })
    }

    /// Stands in for accessor `index`, with elements of this component type, normalisation and width.
    #[cfg(feature = "draco")]
    pub fn packed(
        file: &'a GltfFile,
        index: usize,
        element: (Component, bool, usize),
        count: u32,
        bytes: Vec<u8>,
    ) -> Self {
        let (component, normalized, width) = element;
        let layout = Layout { component, normalized, width, stride: None };
        Self {
            file,
            place: Place("accessor", index, ""),
            layout,
            count,
            bytes: Some(Source::memory(bytes)),
            sparse: None,
        }
    }

    /// The number of elements.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// The number of components in an element.
    pub fn width(&self) -> usize {
        self.layout.width
    }

    /// A range of the elements, as vectors of `f32`.
    pub fn vectors<T: Pod>(&self, range: Range<u32>) -> Checked<Vec<T>> {
        self.read(range, Layout::floats).within(self.place)
    }

    /// All elements, as indices.
    pub fn indices(&self) -> Checked<Vec<u32>> {
        self.read(0..self.count, Layout::indices).within(self.place)
    }

    fn read<T: Pod>(&self, range: Range<u32>, decode: Decode<T>) -> Checked<Vec<T>> {
        let (width, needed) = (self.width(), size_of::<T>() / 4);
        ensure!(width == needed, "its elements have {width} components where {needed} are needed");
        ensure!(range.end <= self.count, "it has {} elements where {} are needed", self.count, range.end);
        self.file.budget.spend::<T>(range.len() as u64)?;
        let mut values = match &self.bytes {
            Some(bytes) => decode(self.layout, &self.layout.select(bytes, 0, range.clone())?)?,
            None => bytemuck::zeroed_vec(range.len()),
        };
        if let Some(sparse) = self.sparse {
            for (index, value) in self.substitutions(sparse, decode).within("sparse data")? {
                ensure!(index < self.count, "sparse index {index} is beyond its {} elements", self.count);
                if range.contains(&index) {
                    values[(index - range.start) as usize] = value;
                }
            }
        }
        Ok(values)
    }

    fn substitutions<T: Pod>(&self, sparse: &Sparse, decode: Decode<T>) -> Checked<impl Iterator<Item = (u32, T)>> {
        let Sparse { count, indices, values } = sparse;
        let select = |layout: Layout, view, offset| layout.select(&self.file.view(view)?.0, offset, 0..*count);
        let value_layout = Layout { stride: None, ..self.layout };
        let index_layout =
            Layout { component: Component::from_code(indices.component_type)?, width: 1, ..value_layout };
        let indices = select(index_layout, indices.buffer_view, indices.byte_offset)?;
        let values = select(value_layout, values.buffer_view, values.byte_offset)?;
        self.file.budget.spend::<(u32, T)>((*count).into())?;
        Ok(index_layout.indices(&indices)?.into_iter().zip(decode(value_layout, &values)?))
    }
}
