//! The typed form of a kernel, from which both targets are printed.
//!
//! Control flow and effects are statements, and expressions are pure. `match`, `?` and `if` expressions have become
//! `if` statements, an `Option` is a struct of `some` and `value`, and references remain only on parameters.

use std::fmt;
use std::rc::Rc;

use crate::analysis::Summary;

/// What a set of roots reaches.
#[derive(Default)]
pub struct Program {
    /// Each after those that it calls.
    pub functions: Vec<Rc<Function>>,
    pub constants: Vec<Rc<Constant>>,
    /// Structs, enums and resources.
    pub types: Vec<Type>,
    pub sinks: Vec<Sink>,
    pub root_functions: Vec<Rc<Function>>,
    pub root_constants: Vec<Rc<Constant>>,
    pub root_types: Vec<Type>,
}

pub struct Sink {
    pub name: String,
    pub docs: Vec<String>,
    pub methods: Vec<Rc<Function>>,
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Unit,
    /// Of `return`, `break` and `continue`, and of the value in a `None` whose type is still open.
    Never,
    F32,
    U32,
    I32,
    Bool,
    Enum(Rc<Enum>),
    Struct(Rc<Struct>),
    Option(Rc<Type>),
    Array(Rc<Type>, usize),
    Resource(Rc<Struct>),
    Buffer(Rc<Type>),
    Sink(String),
}

#[derive(PartialEq)]
pub struct Enum {
    pub name: String,
    pub docs: Vec<String>,
    pub variants: Vec<(String, u32)>,
    pub default: u32,
}

#[derive(PartialEq)]
pub struct Struct {
    pub name: String,
    pub docs: Vec<String>,
    pub fields: Vec<Field>,
    /// The path from the scalar kernel's root, if other crates can name it.
    pub public_path: Option<String>,
    pub is_pod: bool,
}

#[derive(Clone, PartialEq)]
pub struct Field {
    /// A number in a tuple struct.
    pub name: String,
    pub docs: Vec<String>,
    pub ty: Type,
    pub is_public: bool,
}

impl Struct {
    pub fn is_tuple(&self) -> bool {
        self.fields[0].name == "0"
    }
}

impl Type {
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::U32 | Self::I32)
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::F32 | Self::U32 | Self::I32 | Self::Bool | Self::Enum(_))
    }

    /// Whether it is `Vec2` or `Vec3`, which WGSL has natively.
    pub fn is_vector(&self) -> bool {
        matches!(self, Self::Struct(declared) if declared.name == "Vec2" || declared.name == "Vec3")
    }

    /// Whether it is a resource, a buffer or a sink: the same for all paths, and not a value.
    pub fn is_handle(&self) -> bool {
        matches!(self, Self::Resource(_) | Self::Buffer(_) | Self::Sink(_))
    }

    pub fn fields(&self) -> Vec<Field> {
        let field = |name: &str, ty| Field { name: name.to_owned(), docs: Vec::new(), ty, is_public: true };
        match self {
            Self::Struct(declared) | Self::Resource(declared) => declared.fields.clone(),
            Self::Option(value) => vec![field("some", Self::Bool), field("value", (**value).clone())],
            _ => Vec::new(),
        }
    }

    /// The types of its fields or elements.
    pub fn parts(&self) -> Vec<Type> {
        match self {
            Self::Array(element, length) => vec![(**element).clone(); *length],
            _ => self.fields().into_iter().map(|field| field.ty).collect(),
        }
    }

    /// How many primitives it holds.
    pub fn words(&self) -> usize {
        match self {
            Self::Array(element, length) => element.words() * length,
            _ if self.is_primitive() => 1,
            _ => self.parts().iter().map(Self::words).sum(),
        }
    }

    /// How many primitives come before a field.
    pub fn offset_of(&self, field: usize) -> usize {
        self.parts()[..field].iter().map(Self::words).sum()
    }

    /// Whether the test holds for it and for every type within it.
    pub fn all(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            && match self {
                Self::Array(element, _) => element.all(test),
                _ => self.parts().iter().all(|part| part.all(test)),
            }
    }

    /// Whether it holds nothing but 32-bit numbers.
    pub fn is_numeric(&self) -> bool {
        self.all(&|ty| !matches!(ty, Self::Bool))
    }

    /// Whether the scalar type is laid out as consecutive words.
    pub fn is_record(&self) -> bool {
        self.all(&|ty| match ty {
            Self::Struct(declared) => declared.is_pod,
            _ => matches!(ty, Self::F32 | Self::U32 | Self::I32 | Self::Array(..)),
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unit => f.write_str("()"),
            Self::Never => f.write_str("_"),
            Self::F32 => f.write_str("f32"),
            Self::U32 => f.write_str("u32"),
            Self::I32 => f.write_str("i32"),
            Self::Bool => f.write_str("bool"),
            Self::Enum(declared) => f.write_str(&declared.name),
            Self::Struct(declared) | Self::Resource(declared) => f.write_str(&declared.name),
            Self::Option(value) => write!(f, "Option<{value}>"),
            Self::Array(element, length) => write!(f, "[{element}; {length}]"),
            Self::Buffer(element) => write!(f, "Buffer<{element}>"),
            Self::Sink(name) => f.write_str(name),
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Value {
    F32(f32),
    U32(u32),
    I32(i32),
    Bool(bool),
    /// Fields or elements.
    Parts(Vec<Value>),
}

impl Value {
    pub fn zero(ty: &Type) -> Self {
        match ty {
            Type::F32 => Self::F32(0.0),
            Type::U32 | Type::Enum(_) => Self::U32(0),
            Type::I32 => Self::I32(0),
            Type::Bool => Self::Bool(false),
            _ => Self::Parts(ty.parts().iter().map(Self::zero).collect()),
        }
    }

    /// The bits of its primitives, in order.
    pub fn words(&self) -> Vec<u32> {
        match *self {
            Self::F32(value) => vec![value.to_bits()],
            Self::U32(value) => vec![value],
            Self::I32(value) => vec![value as u32],
            Self::Bool(value) => vec![value.into()],
            Self::Parts(ref parts) => parts.iter().flat_map(Self::words).collect(),
        }
    }

    pub fn is_zero(&self) -> bool {
        self.words().iter().all(|&word| word == 0)
    }
}

/// A `const` or an enum's variant.
pub struct Constant {
    /// In upper snake case, after its owner's name.
    pub name: String,
    pub docs: Vec<String>,
    pub ty: Type,
    pub value: Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Inlining {
    Unstated,
    Wanted,
    Always,
    Never,
    Cold,
}

pub struct Function {
    pub name: String,
    /// Unique in the kernel: in snake case after its owner's name, and for an operator before its right-hand type's.
    pub flat_name: String,
    pub docs: Vec<String>,
    pub owner: Option<Type>,
    pub operator: Option<Op>,
    pub inlining: Inlining,
    pub has_receiver: bool,
    pub parameters: Vec<Rc<Local>>,
    pub result: Type,
    /// `None` if the back end supplies it.
    pub body: Option<Block>,
    pub summary: Summary,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Immutable,
    Mutable,
    /// A `&` parameter.
    Shared,
    /// A `&mut` parameter.
    Exclusive,
}

pub struct Local {
    /// Unique in its function, and without a leading underscore.
    pub name: String,
    pub ty: Type,
    pub binding: Binding,
}

impl Local {
    pub fn can_change(&self) -> bool {
        matches!(self.binding, Binding::Mutable | Binding::Exclusive)
    }
}

pub type Block = Vec<Statement>;

pub enum Statement {
    Let(Rc<Local>, Expr),
    /// A local that is assigned at most once, by a branch and in the same loop iteration.
    Declare(Rc<Local>),
    Assign {
        place: Expr,
        value: Expr,
    },
    /// A call that returns nothing.
    Call(Expr),
    If {
        condition: Expr,
        then: Block,
        otherwise: Block,
    },
    /// Neither bound changes while the loop runs.
    For {
        counter: Rc<Local>,
        start: Expr,
        end: Expr,
        body: Block,
    },
    Loop(Block),
    Break,
    Continue,
    Return(Option<Expr>),
}

/// A pure expression. The exception is a call with `&mut` arguments, which is always the whole of a statement.
#[derive(Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub operands: Vec<Expr>,
    pub ty: Type,
}

#[derive(Clone)]
pub enum ExprKind {
    Literal(Value),
    Constant(Rc<Constant>),
    Local(Rc<Local>),
    /// The field of the operand at this position.
    Field(usize),
    /// An array or buffer, and an index.
    Index,
    /// A struct, `Option` or array from all its parts.
    Compose,
    /// An array of copies of the operand.
    Repeat,
    Apply(Op),
    Call(Rc<Function>),
}

/// An operation on primitives. Integer arithmetic wraps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// Short-circuits.
    And,
    /// Short-circuits.
    Or,
    Neg,
    Not,
    /// To the type of the expression.
    Cast,
    /// A condition and two cheap values, both of which may be evaluated. They may also be vectors.
    Select,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Copysign,
    MulAdd,
    ToBits,
    FromBits,
    Min,
    Max,
    MulHigh,
    ReverseBits,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    RotateLeft,
}

impl Op {
    /// The operator that Rust and WGSL both use, if there is one.
    pub fn symbol(self) -> Option<&'static str> {
        Some(match self {
            Self::Add => "+",
            Self::Sub | Self::Neg => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
            Self::And => "&&",
            Self::Or => "||",
            Self::Not => "!",
            _ => return None,
        })
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

impl Expr {
    pub fn new(kind: ExprKind, operands: impl Into<Vec<Expr>>, ty: Type) -> Self {
        Self { kind, operands: operands.into(), ty }
    }

    pub fn literal(value: Value, ty: Type) -> Self {
        Self::new(ExprKind::Literal(value), [], ty)
    }

    pub fn zero(ty: Type) -> Self {
        Self::literal(Value::zero(&ty), ty)
    }

    pub fn boolean(value: bool) -> Self {
        Self::literal(Value::Bool(value), Type::Bool)
    }

    pub fn local(local: &Rc<Local>) -> Self {
        Self::new(ExprKind::Local(local.clone()), [], local.ty.clone())
    }

    /// The field or element at a position.
    pub fn part(self, position: usize) -> Self {
        let ty = self.ty.parts().swap_remove(position);
        match self.ty {
            Type::Array(..) => {
                Self::new(ExprKind::Index, [self, Self::literal(Value::U32(position as u32), Type::U32)], ty)
            }
            _ => Self::new(ExprKind::Field(position), [self], ty),
        }
    }

    /// The value of a literal or named constant.
    pub fn value(&self) -> Option<&Value> {
        match &self.kind {
            ExprKind::Literal(value) => Some(value),
            ExprKind::Constant(constant) => Some(&constant.value),
            _ => None,
        }
    }

    /// What this is a field or element of, at any depth.
    pub fn base(&self) -> &Self {
        match self.kind {
            ExprKind::Field(_) | ExprKind::Index => self.operands[0].base(),
            _ => self,
        }
    }

    /// Whether the test holds for it or for any expression within it.
    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.operands.iter().any(|operand| operand.any(test))
    }
}
