//! Writes wave IR as ordinary expressions, such as `(a << b) + c`.

use std::cell::{Cell, RefCell};
use std::ops;

use super::{Alu, Block, Exit, LANES, Location, MAX_ARGUMENTS, Node, Op, Register, Shape, Type, Value};

pub struct Builder {
    /// Of the wave.
    pub lanes: u32,
    nodes: RefCell<Vec<Node>>,
    /// Of the instruction being lowered.
    pub address: Cell<u64>,
}

/// A value, and the type as which operations will read it.
#[derive(Clone, Copy)]
pub struct Expr<'b> {
    builder: &'b Builder,
    pub value: Value,
    pub ty: Type,
}

impl Builder {
    pub fn new(lanes: u32) -> Self {
        Self { lanes, nodes: RefCell::default(), address: Cell::default() }
    }

    pub fn finish(self, exit: Exit, next: Location) -> Block {
        let mut block = Block { nodes: self.nodes.into_inner(), exit, next };
        block.prune();
        block
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.borrow().len()
    }

    /// Takes back the nodes of an instruction that could not be lowered.
    pub fn truncate(&self, length: usize) {
        self.nodes.borrow_mut().truncate(length);
    }

    /// Adds a node whose value is `words` words. One or two read as unsigned.
    pub fn emit(&self, op: Op, arguments: &[Expr], words: u8, is_uniform: bool) -> Expr<'_> {
        let ty = if words == 2 { Type::U64 } else { Type::U32 };
        self.push(op, arguments, Shape { words, is_bool: false, is_uniform }, ty)
    }

    /// Adds a node of another block, with these arguments.
    pub fn copy(&self, node: &Node, arguments: &[Expr]) -> Expr<'_> {
        let ty = if node.shape.is_bool {
            Type::Bool
        } else if node.shape.words == 2 {
            Type::U64
        } else {
            Type::U32
        };
        self.push(node.op.clone(), arguments, node.shape, ty)
    }

    /// Adds a node that has no value.
    pub fn effect(&self, op: Op, arguments: &[Expr]) {
        self.emit(op, arguments, 0, true);
    }

    pub fn word(&self, bits: u32) -> Expr<'_> {
        self.emit(Op::Constant(bits), &[], 1, true)
    }

    /// A constant with these bits, cut to the size of `ty`.
    pub fn constant(&self, ty: Type, bits: u64) -> Expr<'_> {
        let low = self.word(bits as u32);
        match ty {
            Type::Bool => {
                let shape = Shape { words: 1, is_bool: true, is_uniform: true };
                self.push(Op::Constant(if bits == 0 { 0 } else { u32::MAX }), &[], shape, ty)
            }
            _ if ty.words() == 2 => self.join(&[low, self.word((bits >> 32) as u32)]).cast(ty),
            _ => low.cast(ty),
        }
    }

    pub fn lane_constants(&self, of_lane: impl Fn(u32) -> u32) -> Expr<'_> {
        let constants: [u32; LANES] = std::array::from_fn(|lane| of_lane(lane as u32));
        self.emit(Op::LaneConstants(Box::new(constants)), &[], 1, false)
    }

    pub fn join(&self, parts: &[Expr]) -> Expr<'_> {
        if let [only] = parts {
            return Expr { builder: self, value: only.value, ty: only.ty.unsigned() };
        }
        if parts.len() > MAX_ARGUMENTS {
            return self.join(&parts.chunks(MAX_ARGUMENTS).map(|some| self.join(some)).collect::<Vec<_>>());
        }
        let words = parts.iter().map(|part| part.shape().words).sum();
        self.emit(Op::Join, parts, words, parts.iter().all(Expr::is_uniform))
    }

    /// The opposite of [`Expr::element`], for values that have no other bits.
    pub fn pack<'b>(&'b self, values: impl IntoIterator<Item = Expr<'b>>, bits: u32) -> Expr<'b> {
        let mut words: Vec<Expr> = Vec::new();
        for (index, value) in (0..).zip(values) {
            let (value, offset) = (value.cast(value.ty.unsigned()), i64::from(index * bits % 32));
            match words.last_mut() {
                Some(last) if offset > 0 => *last = *last | value << offset,
                _ => words.push(value),
            }
            if offset > 0 && offset + i64::from(bits) > 32 {
                words.push(value >> (32 - offset));
            }
        }
        self.join(&words)
    }

    pub fn read(&self, register: Register) -> Expr<'_> {
        let is_bool = register == Register::Scc;
        let shape = Shape { words: 1, is_bool, is_uniform: register.is_uniform() };
        self.push(Op::Read(register), &[], shape, if is_bool { Type::Bool } else { Type::U32 })
    }

    pub fn write(&self, register: Register, value: Expr) {
        self.effect(Op::Write(register), &[value]);
    }

    pub fn exec(&self) -> Expr<'_> {
        let words = Register::EXEC.into_iter().take(self.mask_words().into());
        self.join(&words.map(|register| self.read(register)).collect::<Vec<_>>())
    }

    pub fn set_exec(&self, mask: Expr) {
        (0..self.mask_words()).for_each(|index| self.write(Register::EXEC[usize::from(index)], mask.word(index)));
    }

    /// A constant mask, without the lanes that the wave lacks.
    pub fn mask(&self, bits: u64) -> Expr<'_> {
        self.constant(if self.lanes == 64 { Type::U64 } else { Type::U32 }, bits)
    }

    /// Emits operations for other lanes than the active ones.
    pub fn with_exec<T>(&self, mask: Expr, emit: impl FnOnce() -> T) -> T {
        let old = self.exec();
        self.set_exec(mask);
        let emitted = emit();
        self.set_exec(old);
        emitted
    }

    fn mask_words(&self) -> u8 {
        (self.lanes / 32) as u8
    }

    fn push(&self, op: Op, arguments: &[Expr], shape: Shape, ty: Type) -> Expr<'_> {
        let arguments = arguments.iter().map(|argument| argument.value).collect();
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(Node { op, arguments, shape, address: self.address.get() });
        Expr { builder: self, value: Value(nodes.len() - 1), ty }
    }
}

/// An expression, or a number that takes the type of the expression beside it.
pub trait IntoExpr<'b> {
    fn beside(self, other: Expr<'b>) -> Expr<'b>;
}

impl<'b> IntoExpr<'b> for Expr<'b> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'b> IntoExpr<'b> for i64 {
    fn beside(self, other: Expr<'b>) -> Expr<'b> {
        other.builder.constant(other.ty, self as u64)
    }
}

impl<'b> IntoExpr<'b> for f64 {
    fn beside(self, other: Expr<'b>) -> Expr<'b> {
        let bits = if other.ty == Type::F64 { self.to_bits() } else { (self as f32).to_bits().into() };
        other.builder.constant(other.ty, bits)
    }
}

impl<'b> Expr<'b> {
    pub fn shape(&self) -> Shape {
        self.builder.nodes.borrow()[self.value.0].shape
    }

    pub fn is_uniform(&self) -> bool {
        self.shape().is_uniform
    }

    /// The bits of a one-word constant.
    pub fn as_constant(&self) -> Option<u32> {
        match self.builder.nodes.borrow()[self.value.0].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// A constant of the same type.
    pub fn like(self, constant: impl IntoExpr<'b>) -> Self {
        constant.beside(self)
    }

    /// The same bits as another type.
    pub fn cast(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    pub fn word(self, index: u8) -> Self {
        let node = self.builder.nodes.borrow()[self.value.0].clone();
        match node.op {
            _ if node.shape.words == 1 => self.cast(Type::U32),
            Op::Join if node.arguments.len() == node.shape.words.into() => {
                Self { value: node.arguments[usize::from(index)], ty: Type::U32, ..self }
            }
            _ => self.builder.emit(Op::Word(index), &[self], 1, node.shape.is_uniform),
        }
    }

    /// Applies `operation` to each word, and joins the results.
    pub fn map_words(self, operation: impl Fn(Self) -> Self) -> Self {
        let words: Vec<_> = (0..self.shape().words).map(|index| operation(self.word(index))).collect();
        self.builder.join(&words).cast(self.ty)
    }

    /// Applies `alu` to this and the other arguments.
    pub fn apply(self, alu: Alu, others: &[Self]) -> Self {
        let is_identity = matches!(alu, Alu::Add | Alu::Or | Alu::Xor | Alu::ShiftLeft | Alu::ShiftRight);
        if is_identity && !self.ty.is_float() && others[0].as_constant() == Some(0) {
            return self;
        }
        if let (Alu::And, Type::U32, Some(a)) = (alu, self.ty, self.as_constant())
            && let Some(b) = others[0].as_constant()
        {
            return self.builder.word(a & b);
        }
        // A negated source costs nothing in these.
        match (alu, self.negated(), others.first().and_then(Self::negated)) {
            (Alu::Add, _, Some(b)) => self - b,
            (Alu::Fma, Some(a), None) => a.emit_alu(Alu::NegatedFma, others),
            (Alu::Fma, None, Some(b)) => self.emit_alu(Alu::NegatedFma, &[b, others[1]]),
            _ => self.emit_alu(alu, others),
        }
    }

    /// The float that this one was made from by flipping its sign.
    fn negated(&self) -> Option<Self> {
        let node = self.builder.nodes.borrow()[self.value.0].clone();
        let &[value, mask] = &node.arguments[..] else { return None };
        let is_flip = self.ty.is_float() && node.op == Op::Alu(Alu::Xor, self.ty.unsigned());
        let (mask, top) = (Self { value: mask, ..*self }, self.ty.words() - 1);
        let is_sign = |word| mask.word(word).as_constant() == Some(if word == top { 1 << 31 } else { 0 });
        (is_flip && (0..=top).all(is_sign)).then_some(Self { value, ..*self })
    }

    /// Like [`apply`](Self::apply), and also gives the operation's [`Op::Flag`].
    pub fn apply_with_flag(self, alu: Alu, others: &[Self]) -> (Self, Self) {
        let result = self.emit_alu(alu, others);
        (result, result.flag())
    }

    /// Whether the value is not zero. It is free if the value has just been computed.
    pub fn is_not_zero(self) -> Self {
        let is_last = self.value.0 + 1 == self.builder.len();
        let has_plain_flag =
            matches!(self.builder.nodes.borrow()[self.value.0].op, Op::Alu(alu, _) if !alu.has_own_flag());
        if is_last && has_plain_flag && self.is_uniform() { self.flag() } else { self.differs_from(0) }
    }

    fn flag(self) -> Self {
        self.builder.push(Op::Flag, &[self], Shape { words: 1, is_bool: true, ..self.shape() }, Type::Bool)
    }

    fn emit_alu(self, alu: Alu, others: &[Self]) -> Self {
        let arguments = [&[self], others].concat();
        let result = alu.result_type(self.ty);
        let is_uniform = arguments.iter().all(Self::is_uniform);
        let shape = Shape { words: result.words(), is_bool: result == Type::Bool, is_uniform };
        self.builder.push(Op::Alu(alu, alu.canonical_type(self.ty)), &arguments, shape, result)
    }

    /// The same number as another type. Between integers it extends or cuts; otherwise see [`Alu::Convert`].
    pub fn convert(self, to: Type) -> Self {
        match (self.ty.words(), to.words()) {
            _ if self.ty == to => self,
            _ if self.ty.is_float() || to.is_float() => self.apply(Alu::Convert(to), &[]),
            (1, 2) => self.builder.join(&[self, if self.ty.is_signed() { self >> 31 } else { self.like(0) }]).cast(to),
            (2, 1) => self.word(0).cast(to),
            _ => self.cast(to),
        }
    }

    /// `bits` bits from `offset`, extended according to the type.
    pub fn bit_field(self, offset: u32, bits: u32) -> Self {
        match (offset, bits) {
            _ if offset + bits == 32 => self >> i64::from(offset),
            (0, _) if !self.ty.is_signed() => self & ((1_i64 << bits) - 1),
            _ => self.apply(Alu::BitField, &[self.builder.word(offset), self.builder.word(bits)]),
        }
    }

    /// The `index`th of the values of so many bits that this one holds. Other bits may follow it.
    pub fn element(self, index: u32, bits: u32) -> Self {
        let (word, offset) = ((index * bits / 32) as u8, i64::from(index * bits % 32));
        match offset + i64::from(bits) {
            64 => self.builder.join(&[self.word(word), self.word(word + 1)]),
            33.. => self.word(word) >> offset | self.word(word + 1) << (32 - offset),
            _ => self.word(word) >> offset,
        }
    }

    /// For a truth value.
    pub fn select(self, if_true: Self, if_false: impl IntoExpr<'b>) -> Self {
        if_true.apply(Alu::Select, &[if_false.beside(if_true), self])
    }

    /// For a truth value: the mask of the active lanes in which it holds.
    pub fn ballot(self) -> Self {
        self.builder.emit(Op::Ballot, &[self], self.builder.mask_words(), true)
    }

    /// For a mask: each lane's own bit.
    pub fn lane_bit(self) -> Self {
        self.builder.push(Op::LaneBit, &[self], Shape { words: 1, is_bool: true, is_uniform: false }, Type::Bool)
    }

    /// For one word: see [`Op::Pull`].
    pub fn pull(self, lane: Self) -> Self {
        self.builder.emit(Op::Pull, &[self, lane], 1, false)
    }
}

macro_rules! methods {
    ($($method:ident => $alu:ident),*) => {
        impl<'b> Expr<'b> {
            $(pub fn $method(self, other: impl IntoExpr<'b>) -> Self {
                self.apply(Alu::$alu, &[other.beside(self)])
            })*
        }
    };
}
methods!(min => Min, max => Max, and_not => AndNot);
methods!(equals => Equal, differs_from => NotEqual, is_below => Less, is_at_most => LessOrEqual);

macro_rules! operators {
    ($($trait:ident $method:ident => $alu:ident),*; $beside:expr) => {
        $(impl<'b, Other: IntoExpr<'b>> ops::$trait<Other> for Expr<'b> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.apply(Alu::$alu, &[other.beside($beside(self))])
            }
        })*
    };
}
operators!(Add add => Add, Sub sub => Sub, Mul mul => Mul; std::convert::identity);
operators!(BitAnd bitand => And, BitOr bitor => Or, BitXor bitxor => Xor; std::convert::identity);
operators!(Shl shl => ShiftLeft, Shr shr => ShiftRight; |value: Self| value.cast(Type::U32));

impl ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}
