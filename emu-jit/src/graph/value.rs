//! Writes the graph as ordinary expressions, such as `(a << 2) + b`.

use std::ops;

use emu_isa::ir::{Alu, Type};

use super::{Facts, Graph, Id, Node, Op};

/// A node, and the type as which operations will read it.
#[derive(Clone, Copy)]
pub(crate) struct Value<'g> {
    pub graph: &'g Graph,
    pub id: Id,
    pub ty: Type,
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// A value, or a number that takes the type of the value beside it.
pub(crate) trait Operand<'g> {
    fn beside(self, other: Value<'g>) -> Value<'g>;
}

impl<'g> Operand<'g> for Value<'g> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'g> Operand<'g> for i64 {
    fn beside(self, other: Value<'g>) -> Value<'g> {
        other.graph.constant(other.ty, self as u64)
    }
}

impl<'g> Operand<'g> for f64 {
    fn beside(self, other: Value<'g>) -> Value<'g> {
        let bits = if other.ty == Type::F64 { self.to_bits() } else { (self as f32).to_bits().into() };
        other.graph.constant(other.ty, bits)
    }
}

impl<'g> Value<'g> {
    pub fn node(self) -> &'g Node {
        self.graph.node(self.id)
    }

    pub fn op(self) -> &'g Op {
        &self.node().op
    }

    pub fn argument(self, index: usize) -> Self {
        self.graph.value(self.node().arguments[index])
    }

    /// Its arguments, if it is the result of `alu` on integers.
    pub fn made_by<const N: usize>(self, alu: Alu) -> Option<[Self; N]> {
        self.arguments_if(|own, ty| own == alu && !ty.is_float())
    }

    pub fn made_by_float<const N: usize>(self, alu: Alu) -> Option<[Self; N]> {
        self.arguments_if(|own, ty| own == alu && ty.is_float())
    }

    fn arguments_if<const N: usize>(self, is_wanted: impl Fn(Alu, Type) -> bool) -> Option<[Self; N]> {
        matches!(*self.op(), Op::Alu(alu, ty) if is_wanted(alu, ty))
            .then(|| std::array::from_fn(|index| self.argument(index)))
    }

    pub fn is_uniform(&self) -> bool {
        self.node().is_uniform
    }

    pub fn is_undefined(self) -> bool {
        *self.op() == Op::Undefined
    }

    pub fn facts(self) -> Facts {
        self.node().facts
    }

    pub fn as_constant(self) -> Option<u64> {
        if let Op::Constant(bits) = *self.op() { Some(bits) } else { None }
    }

    pub fn is_all_ones(self) -> bool {
        self.as_constant() == Some(Facts::unknown(self.ty).bits)
    }

    pub fn width(self) -> u32 {
        Facts::unknown(self.ty).bits.count_ones()
    }

    /// The same bits as another type.
    pub fn cast(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    pub fn unsigned(self) -> Self {
        self.cast(self.ty.unsigned())
    }

    pub fn signed(self) -> Self {
        self.cast(if self.width() == 64 { Type::I64 } else { Type::I32 })
    }

    /// A constant of the same type.
    pub fn like(self, constant: impl Operand<'g>) -> Self {
        constant.beside(self)
    }

    /// For a truth value.
    pub fn select(self, if_true: Self, if_false: impl Operand<'g>) -> Self {
        if_true.unsigned().apply(Alu::Select, &[if_false.beside(if_true), self]).cast(if_true.ty)
    }

    pub fn mul_add(self, factor: impl Operand<'g>, addend: impl Operand<'g>) -> Self {
        self.apply(Alu::Fma, &[factor.beside(self), addend.beside(self)])
    }

    pub fn convert(self, to: Type) -> Self {
        self.apply(Alu::Convert(to), &[])
    }
}

macro_rules! methods {
    ($($method:ident => $alu:ident),*) => {
        impl<'g> Value<'g> {
            $(pub fn $method(self, other: impl Operand<'g>) -> Self {
                self.apply(Alu::$alu, &[other.beside(self)])
            })*
        }
    };
}
methods!(min => Min, max => Max, equals => Equal, differs_from => NotEqual, is_below => Less, is_at_most => LessOrEqual);

macro_rules! operators {
    ($($trait:ident $method:ident => $alu:ident),*) => {
        $(impl<'g, Other: Operand<'g>> ops::$trait<Other> for Value<'g> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.apply(Alu::$alu, &[other.beside(self)])
            }
        })*
    };
}
operators!(Add add => Add, Sub sub => Sub, Mul mul => Mul, Shl shl => ShiftLeft, Shr shr => ShiftRight);
operators!(BitAnd bitand => And, BitOr bitor => Or, BitXor bitxor => Xor);

impl<'g, Other: Operand<'g>> ops::Div<Other> for Value<'g> {
    type Output = Self;

    /// For floats.
    fn div(self, other: Other) -> Self {
        self.graph.plain(Op::Divide(self.ty), &[self, other.beside(self)], self.ty)
    }
}

impl ops::Not for Value<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}
