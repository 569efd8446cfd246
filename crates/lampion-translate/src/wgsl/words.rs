//! Values as consecutive 32-bit words: the readers of resources, and packing for queues.

use heck::ToSnakeCase;

use super::{Module, names};
use crate::ir::Type;
use crate::text::comma_separated;

const COMPONENTS: [char; 4] = ['x', 'y', 'z', 'w'];

impl Module {
    /// The function that reads a resource's field: the record, or from a buffer the record at an index.
    pub(super) fn reader(&mut self, resource: &Type, position: usize) -> String {
        let field = resource.fields().swap_remove(position);
        let stem = format!("{}_{}", resource.to_string().to_snake_case(), field.name);
        let (name, record, is_buffer) = match &field.ty {
            Type::Buffer(record) => (format!("{stem}_at"), &**record, true),
            Type::Resource(_) => return stem,
            record => (stem.clone(), record, false),
        };
        let by_quads = !is_buffer || record.words().is_multiple_of(4);
        let (unit, count) = if by_quads { ("quad", record.words().div_ceil(4)) } else { ("word", record.words()) };
        self.item(name, |module, text, name| {
            let fetch = module.mention(format!("{stem}_{unit}"));
            text.comment(&field.docs);
            text.line(format!("fn {name}({}) -> {} {{", if is_buffer { "index: u32" } else { "" }, module.ty(record)));
            for piece in 0..count {
                let start = if is_buffer { format!("{count}u * index + ") } else { String::new() };
                text.line(format!("let {unit}{piece} = {fetch}({start}{piece}u);"));
            }
            let word = |index: usize| match by_quads {
                true => format!("quad{}.{}", index / 4, COMPONENTS[index % 4]),
                false => format!("word{index}"),
            };
            text.line(format!("return {};", module.decode(record, &mut (0..).map(word))));
            text.line("}");
        })
    }

    pub(super) fn packing(&mut self, ty: &Type) {
        let stem = ty.to_string().to_snake_case();
        let quads = format!("array<vec4u, {}>", ty.words().div_ceil(4));
        self.item(format!("pack_{stem}"), |module, text, name| {
            let mut words = encode(ty, "value");
            words.resize(ty.words().next_multiple_of(4), "0u".to_owned());
            let packed = comma_separated(words.chunks(4).map(|quad| format!("vec4u({})", quad.join(", "))));
            text.line(format!("fn {name}(value: {}) -> {quads} {{", module.ty(ty)));
            text.line(format!("return {quads}({packed});"));
            text.line("}");
        });
        self.item(format!("unpack_{stem}"), |module, text, name| {
            let word = |index: usize| format!("quads[{}].{}", index / 4, COMPONENTS[index % 4]);
            text.line(format!("fn {name}(quads: {quads}) -> {} {{", module.ty(ty)));
            text.line(format!("return {};", module.decode(ty, &mut (0..).map(word))));
            text.line("}");
        });
    }

    fn decode(&mut self, ty: &Type, words: &mut impl Iterator<Item = String>) -> String {
        if !ty.is_primitive() {
            let parts = comma_separated(ty.parts().iter().map(|part| self.decode(part, words)));
            return format!("{}({parts})", self.ty(ty));
        }
        let word = words.next().expect("the words do not end");
        match ty {
            Type::F32 | Type::I32 => format!("bitcast<{ty}>({word})"),
            Type::Bool => format!("bool({word})"),
            _ => word,
        }
    }
}

fn encode(ty: &Type, value: &str) -> Vec<String> {
    let part = |(position, part): (usize, &Type)| match ty {
        Type::Array(..) => encode(part, &format!("{value}[{position}]")),
        _ => encode(part, &format!("{value}.{}", names::field(ty, position))),
    };
    match ty {
        Type::F32 | Type::I32 => vec![format!("bitcast<u32>({value})")],
        Type::Bool => vec![format!("u32({value})")],
        Type::U32 | Type::Enum(_) => vec![value.to_owned()],
        _ => ty.parts().iter().enumerate().flat_map(part).collect(),
    }
}
