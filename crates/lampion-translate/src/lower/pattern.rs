//! Patterns, as a test and some names.

use syn::{Pat, RangeLimits};

use super::Scope;
use super::scope::{apply, join, not};
use crate::error::Result;
use crate::ir::{Binding, Expr, Op, Type};
use crate::source::last_name;

impl Scope<'_, '_> {
    /// Binds the pattern's names to parts of `subject`, which must be frozen, and returns whether it matches.
    pub fn pattern(&mut self, pattern: &Pat, subject: Expr) -> Result<Expr> {
        match pattern {
            Pat::Wild(_) => Ok(Expr::boolean(true)),
            Pat::Paren(inner) => self.pattern(&inner.pat, subject),
            Pat::Reference(inner) => self.pattern(&inner.pat, subject),
            Pat::Ident(name) if name.ident == "None" => Ok(not(subject.part(0))),
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
                let text = name.ident.to_string();
                if text.starts_with(char::is_uppercase) {
                    return self.bounded(Op::Eq, &subject, &syn::parse_quote!(#name));
                }
                let is_variable = name.mutability.is_some() && !subject.ty.is_handle();
                let value = if is_variable { self.store(&text, subject, Binding::Mutable) } else { subject };
                self.names.push((text, value));
                Ok(Expr::boolean(true))
            }
            Pat::Lit(literal) => self.bounded(Op::Eq, &subject, &literal.clone().into()),
            Pat::Path(path) => self.bounded(Op::Eq, &subject, &path.clone().into()),
            Pat::Range(range) => {
                let upper = if matches!(range.limits, RangeLimits::Closed(_)) { Op::Le } else { Op::Lt };
                let bounds =
                    range.start.iter().map(|start| (Op::Ge, start)).chain(range.end.iter().map(|end| (upper, end)));
                let tests = bounds.map(|(op, bound)| self.bounded(op, &subject, bound));
                Ok(join(Op::And, tests.collect::<Result<Vec<_>>>()?))
            }
            Pat::Or(alternatives) => {
                let names = self.names.len();
                let tests = alternatives.cases.iter().map(|case| self.pattern(case, subject.clone()));
                let tests = tests.collect::<Result<Vec<_>>>()?;
                if self.names.len() != names {
                    return self.refuse(pattern, "alternatives cannot bind names");
                }
                Ok(join(Op::Or, tests))
            }
            Pat::TupleStruct(some) if last_name(&some.path) == "Some" => {
                let inner = self.pattern(&some.elems[0], subject.clone().part(1))?;
                Ok(join(Op::And, [subject.part(0), inner]))
            }
            Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }) => {
                self.part_patterns(elems.iter().enumerate().collect(), &subject)
            }
            Pat::Struct(fields) => {
                let parts = fields.fields.iter();
                let parts = parts.map(|field| Ok((self.field_position(&subject.ty, &field.member)?, &*field.pat)));
                let parts = parts.collect::<Result<_>>()?;
                self.part_patterns(parts, &subject)
            }
            _ => self.refuse(pattern, "this kind of pattern is not in the subset"),
        }
    }

    fn part_patterns(&mut self, parts: Vec<(usize, &Pat)>, subject: &Expr) -> Result<Expr> {
        let tests = parts.into_iter().map(|(position, part)| self.pattern(part, subject.clone().part(position)));
        Ok(join(Op::And, tests.collect::<Result<Vec<_>>>()?))
    }

    fn bounded(&mut self, op: Op, subject: &Expr, bound: &syn::Expr) -> Result<Expr> {
        if !subject.ty.is_primitive() {
            return self.refuse(bound, "only numbers, booleans and enums can be matched against constants");
        }
        Ok(apply(op, [subject.clone(), self.typed(bound, &subject.ty)?], Type::Bool))
    }
}
