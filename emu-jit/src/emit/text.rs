//! Writes LLVM's assembly language.

use std::fmt::{self, Display, Write};
use std::rc::Rc;

use itertools::Itertools;

/// A scalar type, or a vector of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Ty {
    pub element: &'static str,
    /// Zero for a scalar.
    pub length: usize,
}

impl Ty {
    pub const fn scalar(element: &'static str) -> Self {
        Self { element, length: 0 }
    }

    pub fn integer(bits: u32, length: usize) -> Self {
        let element = match bits {
            1 => "i1",
            8 => "i8",
            16 => "i16",
            32 => "i32",
            _ => "i64",
        };
        Self { element, length }
    }

    pub fn of(self, element: &'static str) -> Self {
        Self { element, ..self }
    }

    /// As the names of intrinsics end.
    pub fn suffix(self) -> String {
        let element = match self.element {
            "float" => "f32",
            "double" => "f64",
            "ptr" => "p0",
            integer => integer,
        };
        if self.length == 0 { element.into() } else { format!("v{}{element}", self.length) }
    }

    pub fn named(self, name: impl Display) -> Operand {
        Operand { ty: self, name: name.to_string().into() }
    }

    /// The same integer in each element.
    pub fn constant(self, bits: u64) -> Operand {
        let bits = bits as i64;
        if self.length == 0 { self.named(bits) } else { self.named(format_args!("splat ({} {bits})", self.element)) }
    }
}

pub(super) const BOOL: Ty = Ty::scalar("i1");
pub(super) const WORD: Ty = Ty::scalar("i32");
pub(super) const DOUBLE_WORD: Ty = Ty::scalar("i64");
pub(super) const POINTER: Ty = Ty::scalar("ptr");

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.length == 0 { f.write_str(self.element) } else { write!(f, "<{} x {}>", self.length, self.element) }
    }
}

/// Prints with its type.
#[derive(Clone)]
pub(super) struct Operand {
    pub ty: Ty,
    pub name: Rc<str>,
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

pub(super) fn vector(element: &'static str, values: impl IntoIterator<Item = u64>) -> Operand {
    let values = values.into_iter().map(|bits| format!("{element} {}", bits as i64)).collect_vec();
    Ty { element, length: values.len() }.named(format_args!("<{}>", values.join(", ")))
}

#[derive(Default)]
pub(super) struct Text {
    pub written: String,
    names: usize,
}

/// Writes a line, as `format!` would.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {
        $text.put(format_args!($($format)*))
    };
}

/// Writes an instruction that has a value of this type, and gives that value.
macro_rules! compute {
    ($text:expr, $ty:expr, $($format:tt)*) => {
        $text.compute($ty, format_args!($($format)*))
    };
}
pub(super) use {compute, put};

impl Text {
    pub fn put(&mut self, line: fmt::Arguments) {
        writeln!(self.written, "{line}").expect("a string takes any text");
    }

    pub fn compute(&mut self, ty: Ty, instruction: fmt::Arguments) -> Operand {
        let value = ty.named(format_args!("%{}", self.fresh("v")));
        put!(self, "  {} = {instruction}", value.name);
        value
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}.{}", self.names)
    }

    pub fn binary(&mut self, opcode: &str, a: &Operand, b: &Operand) -> Operand {
        let ty = if opcode.contains("cmp") { a.ty.of("i1") } else { a.ty };
        compute!(self, ty, "{opcode} {a}, {}", b.name)
    }

    pub fn reduce(&mut self, opcode: &str, values: impl IntoIterator<Item = Operand>) -> Operand {
        values.into_iter().reduce(|a, b| self.binary(opcode, &a, &b)).expect("there are values")
    }

    /// For the parts of two vectors of words.
    pub fn are_equal(&mut self, a: &[Operand], b: &[Operand]) -> Operand {
        let differences = a.iter().zip(b).map(|(a, b)| self.binary("xor", a, b)).collect_vec();
        let all = self.reduce("or", differences);
        let any = self.intrinsic("vector.reduce.or", WORD, &[all]);
        self.binary("icmp eq", &any, &WORD.constant(0))
    }

    /// Ends a loop over all lanes. The phi `lane` takes its own name with `.next`.
    pub fn repeat(&mut self, lane: &Operand, step: usize, lanes: usize, body: &str, done: &str) {
        put!(self, "  {0}.next = add {lane}, {step}\n  {0}.is_last = icmp eq i64 {0}.next, {lanes}", lane.name);
        put!(self, "  br i1 {}.is_last, label %{done}, label %{body}", lane.name);
    }

    /// Does nothing to a value that has the type already.
    pub fn convert(&mut self, opcode: &str, value: &Operand, to: Ty) -> Operand {
        if value.ty == to { value.clone() } else { compute!(self, to, "{opcode} {value} to {to}") }
    }

    pub fn select(&mut self, truth: &Operand, yes: &Operand, no: &Operand) -> Operand {
        compute!(self, yes.ty, "select {truth}, {yes}, {no}")
    }

    /// It is overloaded on its first argument.
    pub fn intrinsic(&mut self, name: &str, ty: Ty, arguments: &[Operand]) -> Operand {
        compute!(self, ty, "call {ty} @llvm.{name}.{}({})", arguments[0].ty.suffix(), arguments.iter().format(", "))
    }

    /// The same value, in a register of this class, of which the optimiser knows nothing.
    pub fn hide(&mut self, value: &Operand, class: char) -> Operand {
        compute!(self, value.ty, r#"call {} asm "", "={class},0"({value}) nounwind willreturn memory(none)"#, value.ty)
    }

    /// Picks from `a` followed by `b`.
    pub fn shuffle(&mut self, a: &Operand, b: &Operand, picks: impl IntoIterator<Item = usize>) -> Operand {
        let picks = vector("i32", picks.into_iter().map(|pick| pick as u64));
        compute!(self, picks.ty.of(a.ty.element), "shufflevector {a}, {b}, {picks}")
    }

    /// The vectors one after another, and then more if their number is no power of two.
    pub fn concatenate(&mut self, vectors: &[Operand]) -> Operand {
        if let [only] = vectors {
            return only.clone();
        }
        let pairs =
            vectors.chunks(2).map(|pair| self.shuffle(&pair[0], &pair[pair.len() - 1], 0..2 * pair[0].ty.length));
        let pairs = pairs.collect_vec();
        self.concatenate(&pairs)
    }

    pub fn broadcast(&mut self, scalar: &Operand, length: usize) -> Operand {
        let ty = Ty { length, ..scalar.ty };
        let first = compute!(self, ty, "insertelement {ty} poison, {scalar}, i32 0");
        compute!(self, ty, "shufflevector {first}, {ty} poison, {} zeroinitializer", ty.of("i32"))
    }

    pub fn offset(&mut self, pointer: &Operand, bytes: usize) -> Operand {
        if bytes == 0 { pointer.clone() } else { compute!(self, POINTER, "getelementptr i8, {pointer}, i64 {bytes}") }
    }

    pub fn element(&mut self, ty: Ty, array: &Operand, index: &Operand) -> Operand {
        compute!(self, POINTER, "getelementptr {ty}, {array}, {index}")
    }

    pub fn load(&mut self, ty: Ty, pointer: &Operand, offset: usize) -> Operand {
        let place = self.offset(pointer, offset);
        compute!(self, ty, "load {ty}, {place}, align 1")
    }

    /// For what does not change while the function runs.
    pub fn load_invariant(&mut self, ty: Ty, pointer: &Operand, offset: usize) -> Operand {
        let place = self.offset(pointer, offset);
        compute!(self, ty, "load {ty}, {place}, align 1, !invariant.load !{{}}")
    }

    pub fn store(&mut self, value: &Operand, pointer: &Operand, offset: usize) {
        let place = self.offset(pointer, offset);
        put!(self, "  store {value}, {place}, align 1");
    }

    pub fn label(&mut self, label: &str) {
        put!(self, "{label}:");
    }

    pub fn jump(&mut self, label: &str) {
        put!(self, "  br label %{label}");
    }

    pub fn branch(&mut self, truth: &Operand, yes: &str, no: &str) {
        put!(self, "  br {truth}, label %{yes}, label %{no}");
    }

    /// For a truth that nearly always holds.
    pub fn expect(&mut self, truth: &Operand, yes: &str, no: &str) {
        put!(self, r#"  br {truth}, label %{yes}, label %{no}, !prof !{{!"branch_weights", i32 100000, i32 1}}"#);
    }
}
