//! The lane form of types and constants.

use super::LINTS;
use crate::ir::{Struct, Type, Value};
use crate::text::{Text, comma_separated};

pub fn lane_type(ty: &Type) -> String {
    match ty {
        Type::F32 => "F32".to_owned(),
        Type::U32 | Type::Enum(_) => "U32".to_owned(),
        Type::I32 => "I32".to_owned(),
        Type::Bool => "Mask".to_owned(),
        Type::Option(value) => format!("Maybe<{}>", lane_type(value)),
        Type::Array(element, length) => format!("[{}; {length}]", lane_type(element)),
        Type::Sink(name) => format!("impl {name}"),
        _ => ty.to_string(),
    }
}

/// The path of an associated function of a lane type, without the function's name.
pub fn type_path(ty: &Type) -> String {
    if matches!(ty, Type::Option(_) | Type::Array(..)) { format!("<{}>", lane_type(ty)) } else { lane_type(ty) }
}

pub fn zero(ty: &Type) -> String {
    format!("<{} as Select>::zero()", lane_type(ty))
}

pub fn compose(ty: &Type, parts: impl IntoIterator<Item = String>) -> String {
    let named =
        |parts: Vec<_>| ty.fields().into_iter().zip(parts).map(|(field, part)| format!("{}: {part}", field.name));
    let parts: Vec<_> = parts.into_iter().collect();
    match ty {
        Type::Array(..) => format!("[{}]", comma_separated(parts)),
        Type::Option(_) => format!("(Maybe {{ {} }})", comma_separated(named(parts))),
        _ => format!("({ty} {{ {} }})", comma_separated(named(parts))),
    }
}

pub fn literal(value: &Value, ty: &Type) -> String {
    match value {
        Value::F32(number) if number.is_finite() => format!("F32::splat({number:?})"),
        Value::F32(number) => format!("F32::splat(f32::from_bits({:#x}))", number.to_bits()),
        Value::U32(number) => format!("U32::splat({number})"),
        Value::I32(number) => format!("I32::splat({number})"),
        Value::Bool(holds) => format!("Mask::splat({holds})"),
        Value::Parts(_) if value.is_zero() => zero(ty),
        Value::Parts(parts) => compose(ty, parts.iter().zip(ty.parts()).map(|(part, ty)| literal(part, &ty))),
    }
}

pub fn declare(text: &mut Text, ty: &Type, scalar_path: &str) {
    let Type::Struct(declared) = ty else { return };
    text.line("");
    text.comment(&declared.docs);
    text.line(LINTS);
    text.line("#[derive(Clone, Copy, Debug)]");
    if ty.is_numeric() {
        text.line("#[derive(bytemuck::Pod, bytemuck::Zeroable)]");
        text.line("#[repr(C)]");
    }
    let fields = declared.fields.iter();
    if declared.is_tuple() {
        let fields = comma_separated(fields.map(|field| format!("pub {}", lane_type(&field.ty))));
        text.line(format!("pub struct {ty}({fields});"));
    } else {
        text.line(format!("pub struct {ty} {{"));
        fields.for_each(|field| text.line(format!("pub {}: {},", field.name, lane_type(&field.ty))));
        text.line("}");
    }
    implement_select(text, ty);
    if ty.is_record() && declared.public_path.is_some() {
        let splat = "Self::broadcast_words(bytemuck::cast_slice(&[value]), 0)";
        implement_lanes(text, declared, scalar_path, splat);
    } else if ty.all(&is_open) {
        implement_lanes(text, declared, scalar_path, &splat_fields(ty, "value"));
    }
}

fn implement_select(text: &mut Text, ty: &Type) {
    let fields = ty.fields();
    let selected = fields.iter().map(|field| format!("Select::select(mask, set.{0}, clear.{0})", field.name));
    text.line(LINTS);
    text.line(format!("impl Select for {ty} {{"));
    inlined(text, "fn zero() -> Self", &compose(ty, fields.iter().map(|field| zero(&field.ty))));
    inlined(text, "fn select(mask: Mask, set: Self, clear: Self) -> Self", &compose(ty, selected));
    text.line("}");
}

fn implement_lanes(text: &mut Text, declared: &Struct, scalar_path: &str, splat: &str) {
    text.line(LINTS);
    text.line(format!("impl Lanes for {} {{", declared.name));
    text.line(format!("type Scalar = {scalar_path}::{};", declared.public_path.as_deref().unwrap_or("")));
    inlined(text, "fn splat(value: Self::Scalar) -> Self", splat);
    text.line("}");
}

fn inlined(text: &mut Text, signature: &str, body: &str) {
    text.line("#[inline(always)]");
    text.line(format!("{signature} {{"));
    text.line(body);
    text.line("}");
}

/// Whether another crate can read the scalar type.
fn is_open(ty: &Type) -> bool {
    let Type::Struct(declared) = ty else { return true };
    declared.public_path.is_some() && (declared.is_pod || declared.fields.iter().all(|field| field.is_public))
}

fn splat_fields(ty: &Type, scalar: &str) -> String {
    compose(ty, ty.fields().iter().map(|field| splat(&field.ty, &format!("{scalar}.{}", field.name))))
}

fn splat(ty: &Type, scalar: &str) -> String {
    match ty {
        // It may be an enum or a `usize`.
        Type::U32 | Type::Enum(_) => format!("U32::splat({scalar} as u32)"),
        Type::Array(element, _) => format!("{scalar}.map(|value| {})", splat(element, "value")),
        Type::Option(value) => {
            let some = compose(ty, ["Mask::splat(true)".to_owned(), splat(value, "value")]);
            format!("if let Some(value) = {scalar} {{ {some} }} else {{ {} }}", zero(ty))
        }
        _ => format!("<{} as Lanes>::splat({scalar})", lane_type(ty)),
    }
}
