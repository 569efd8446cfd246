//! Names that WGSL accepts.

use crate::ir::Type;

const KEYWORDS: &str = "NULL Self abstract active alias alignas alignof as asm asm_fragment async attribute auto await \
    become break case cast catch class co_await co_return co_yield coherent column_major common compile \
    compile_fragment concept const const_assert const_cast consteval constexpr constinit continue continuing crate \
    debugger decltype default delete demote demote_to_helper diagnostic discard do dynamic_cast else enable enum \
    explicit export extends extern external fallthrough false filter final finally fn for friend from fxgroup get goto \
    groupshared highp if impl implements import inline instanceof interface layout let loop lowp macro macro_rules \
    match mediump meta mod module move mut mutable namespace new nil noexcept noinline nointerpolation non_coherent \
    noncoherent noperspective null nullptr of operator override package packoffset partition pass patch pixelfragment \
    precise precision premerge priv protected pub public readonly ref regardless register reinterpret_cast require \
    requires resource restrict return self set shared sizeof smooth snorm static static_assert static_cast std struct \
    subroutine super switch target template this thread_local throw trait true try type typedef typeid typename typeof \
    union unless unorm unsafe unsized use using var varying virtual volatile wgsl where while with writeonly yield";

/// The predeclared names that a Rust item could hide, from the kernel or from the back end.
const PREDECLARED: &str = "abs acos acosh all any array asin asinh atan atan2 atanh atomic bitcast bool ceil clamp cos \
    cosh cross degrees determinant distance dot exp exp2 f16 f32 f64 floor fma fract frexp function i32 i64 ldexp \
    length log log2 max min mix modf normalize pow private ptr radians read read_write reflect refract round sampler \
    saturate select sign sin sinh smoothstep sqrt step storage tan tanh transpose trunc u32 u64 uniform vec2 vec2f \
    vec3 vec3f vec4 vec4f vec4u workgroup write";

/// What the translation itself calls, so that no local may hide it either.
const CALLED: &str = "abs array bitcast bool ceil cross dot f32 floor fma function i32 length max min normalize ptr \
    select sqrt trunc u32 vec2f vec3f mul_high";

fn avoiding(name: &str, lists: &[&str]) -> String {
    let name = name.trim_start_matches("r#");
    let is_taken = lists.iter().any(|list| list.split(' ').any(|taken| taken == name));
    if is_taken { format!("{name}_") } else { name.to_owned() }
}

pub fn global(name: &str) -> String {
    avoiding(name, &[KEYWORDS, PREDECLARED])
}

pub fn local(name: &str) -> String {
    let is_generated = ["f32_", "u32_", "sink_"].iter().any(|prefix| name.starts_with(prefix));
    if is_generated { format!("{name}_") } else { avoiding(name, &[KEYWORDS, CALLED]) }
}

pub fn field(ty: &Type, position: usize) -> String {
    let fields = ty.fields();
    match fields[position].name.as_str() {
        "0" if fields.len() == 1 => "value".to_owned(),
        name if name.starts_with(char::is_numeric) => format!("field{name}"),
        name => avoiding(name, &[KEYWORDS]),
    }
}
