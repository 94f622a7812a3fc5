//! Gives each value a shadow: its bits that came from memory which nothing had written.
//!
//! Moving and masking bits is followed exactly, so padding may be copied. Arithmetic keeps unwritten bits where they
//! are. Compilers compare ahead of need and discard the outcome, so a comparison counts only once its outcome steers a
//! branch or reaches global memory.

use emu_isa::ir::{Alu, Builder, Decision, Expr, Node, Op, Probe, Register, Type, Value};

/// The shadow of a word that a comparison of unwritten bits has chosen. Copies and sums keep it.
pub(crate) const DECIDED: u32 = 0xa5a5_a5a5;
const SCC: Register = Register::Scalar(Register::SCALARS_WITH_SHADOWS - 2);

/// One for each word, or for a truth value one truth value. None is known to be zero.
pub(super) type Shadow<'b> = Vec<Option<Expr<'b>>>;

pub(super) struct Shadows<'b> {
    ir: &'b Builder,
    vector_registers: u16,
    /// By the numbers that values have in the source block.
    shadows: Vec<Shadow<'b>>,
}

fn either<'b>(a: Option<Expr<'b>>, b: Option<Expr<'b>>) -> Option<Expr<'b>> {
    a.zip(b).map(|(a, b)| a | b).or(a).or(b)
}

fn any<'b>(shadow: &[Option<Expr<'b>>]) -> Option<Expr<'b>> {
    shadow.iter().copied().fold(None, either)
}

fn words(value: Expr) -> Shadow {
    (0..value.shape().words).map(|index| Some(value.word(index))).collect()
}

impl<'b> Shadows<'b> {
    pub fn new(ir: &'b Builder, vector_registers: u16) -> Self {
        Self { ir, vector_registers, shadows: Vec::new() }
    }

    pub fn push(&mut self, shadow: Shadow<'b>) {
        self.shadows.push(shadow);
    }

    pub fn push_loaded(&mut self, unwritten: Option<Expr<'b>>, count: u8) {
        self.push(unwritten.map_or(vec![None; count.into()], words));
    }

    pub fn joined(&self, value: Value) -> Expr<'b> {
        self.join(&self.shadows[value.0])
    }

    /// For what a block's exit goes by.
    pub fn steers(&self, value: Value) {
        self.check(&self.shadows[value.0], Decision::Branch);
    }

    pub fn addresses(&self, values: &[Value]) {
        self.check(&values.iter().flat_map(|value| self.shadows[value.0].clone()).collect(), Decision::Address);
    }

    /// For any operation but a flag or an access. It also does to the shadows of registers what that does to them.
    pub fn of(&self, node: &Node, arguments: &[Expr<'b>]) -> Shadow<'b> {
        let (ir, clean) = (self.ir, vec![None; node.shape.words.into()]);
        let shadow = |index: usize| &self.shadows[node.arguments[index].0];
        let word = |index: usize| self.join(shadow(index));
        let alike = |op, arguments: &[Expr<'b>]| words(ir.emit(op, arguments, node.shape.words, node.shape.is_uniform));
        let vector = |index| self.vector_registers + index;
        match node.op {
            Op::Join => node.arguments.iter().flat_map(|value| self.shadows[value.0].clone()).collect(),
            Op::Word(index) => vec![shadow(0)[usize::from(index)]],
            Op::Alu(alu, ty) => self.of_alu(alu, ty, node, arguments),
            Op::Read(Register::Scc) => vec![Some(ir.read(SCC).differs_from(0))],
            Op::Read(register) => vec![self.register(register).map(|shadow| ir.read(shadow))],
            Op::Write(Register::Scc) => {
                ir.write(SCC, shadow(0)[0].map_or(ir.word(0), |truth| truth.select(ir.word(1), 0)));
                clean
            }
            Op::Write(register) => {
                match self.register(register) {
                    Some(shadow) => ir.write(shadow, word(0)),
                    None => self.check_mask(shadow(0)[0], register == Register::EXEC[1]),
                }
                clean
            }
            Op::ReadIndexed(Register::Vector(first)) => {
                alike(Op::ReadIndexed(Register::Vector(vector(first))), arguments)
            }
            Op::WriteIndexed(Register::Vector(first)) => {
                alike(Op::WriteIndexed(Register::Vector(vector(first))), &[arguments[0], word(1)])
            }
            Op::ReadLane(index) => alike(Op::ReadLane(vector(index)), arguments),
            Op::WriteLane(index) => alike(Op::WriteLane(vector(index)), &[arguments[0], word(1)]),
            Op::Ballot => shadow(0)[0].map_or(clean, |truth| words(truth.ballot())),
            Op::LaneBit if shadow(0).iter().any(Option::is_some) => vec![Some(word(0).lane_bit())],
            Op::Pull | Op::Push | Op::FirstLane if shadow(0)[0].is_some() => {
                alike(node.op.clone(), &[&[word(0)], &arguments[1..]].concat())
            }
            _ => clean,
        }
    }

    /// A carry counts as written. Whether a result is zero is known if any written bit of it is set.
    pub fn of_flag(&self, operation: &Node, result: Expr<'b>) -> Shadow<'b> {
        let shadow = &self.shadows[self.shadows.len() - 1];
        match operation.op {
            Op::Alu(alu, _) if !alu.has_own_flag() && shadow.iter().any(Option::is_some) => {
                vec![Some(is_open(result, self.join(shadow)))]
            }
            _ => vec![None],
        }
    }

    fn of_alu(&self, alu: Alu, ty: Type, node: &Node, arguments: &[Expr<'b>]) -> Shadow<'b> {
        use Alu::*;
        let mut shadows = Vec::from_iter(node.arguments.iter().map(|value| self.shadows[value.0].clone()));
        if shadows.iter().flatten().all(Option::is_none) {
            return vec![None; node.shape.words.into()];
        }
        if ty == Type::F16 {
            shadows.iter_mut().for_each(|shadow| shadow[0] = shadow[0].map(|word| word & 0xffff));
        }
        let value =
            |index: usize| if ty == Type::Bool { arguments[index] } else { arguments[index].cast(ty.unsigned()) };
        let shadow = |index: usize| match ty {
            Type::Bool => shadows[index][0].unwrap_or_else(|| self.ir.constant(ty, 0)),
            _ => self.join(&shadows[index]),
        };
        let parts = |whole: Expr<'b>| if ty == Type::Bool { vec![Some(whole)] } else { words(whole) };
        let (may_be_set, is_set) = (|index| value(index) | shadow(index), |index| value(index).and_not(shadow(index)));
        let decided = |truth: Option<Expr<'b>>, otherwise: Shadow<'b>| -> Shadow<'b> {
            let choose = |word: Option<Expr<'b>>| truth.map(|it| it.select(self.ir.word(DECIDED), self.join(&[word])));
            otherwise.into_iter().map(|word| choose(word).or(word)).collect()
        };
        match alu {
            And => parts((shadow(0) | shadow(1)) & may_be_set(0) & may_be_set(1)),
            AndNot => parts(((shadow(0) | shadow(1)) & may_be_set(0)).and_not(is_set(1))),
            Or => parts((shadow(0) | shadow(1)).and_not(is_set(0) | is_set(1))),
            OrNot => parts(((shadow(0) | shadow(1)) & may_be_set(1)).and_not(is_set(0))),
            Xor => parts(shadow(0) | shadow(1)),
            Equal | NotEqual if !ty.is_float() => vec![Some(is_open(value(0) ^ value(1), shadow(0) | shadow(1)))],
            IsInClass => vec![any(&shadows[0]).map(|bits| bits.differs_from(0))],
            _ if node.shape.is_bool => vec![any(&shadows.concat()).map(|bits| bits.differs_from(0))],
            Select => decided(shadows[2][0], words(arguments[2].select(shadow(0), shadow(1)))),
            ShiftLeft | ShiftRight | BitField | ReverseBits => words(shadow(0).cast(ty).apply(alu, &arguments[1..])),
            ShiftAdd => words(shadow(0) << arguments[1] | shadow(2)),
            PermuteBytes => {
                let pick = |high: Expr<'b>, low| high.apply(alu, &[low, arguments[2]]);
                words(pick(shadow(0), shadow(1)).and_not(pick(self.ir.word(0), self.ir.word(0))))
            }
            Convert(Type::F16) => vec![any(&shadows[0]).map(|bits| (bits | bits >> 16) & 0xffff)],
            _ => {
                let truth = arguments.iter().position(|it| it.shape().is_bool).and_then(|at| shadows.remove(at)[0]);
                let count = usize::from(node.shape.words);
                let word = |index| {
                    let of = |shadow: &Shadow<'b>| if shadow.len() == count { shadow[index] } else { any(shadow) };
                    shadows.iter().map(of).fold(None, either)
                };
                decided(truth, (0..count).map(word).collect())
            }
        }
    }

    /// EXEC has none, since it is checked as it is written.
    fn register(&self, register: Register) -> Option<Register> {
        match register {
            _ if Register::EXEC.contains(&register) => None,
            Register::Scalar(index) => Some(Register::Scalar(Register::FIRST_SCALAR_SHADOW + index)),
            Register::Vector(index) => Some(Register::Vector(self.vector_registers + index)),
            Register::Scc => Some(SCC),
        }
    }

    fn join(&self, shadow: &[Option<Expr<'b>>]) -> Expr<'b> {
        self.ir.join(&Vec::from_iter(shadow.iter().map(|word| word.unwrap_or_else(|| self.ir.word(0)))))
    }

    fn check(&self, shadow: &Shadow<'b>, decision: Decision) {
        let Some(bits) = any(shadow) else { return };
        let truth = if bits.shape().is_bool { bits } else { bits.differs_from(0) };
        self.ir.effect(Op::Probe(Probe::Decision(decision)), &[truth.ballot()]);
    }

    fn check_mask(&self, half: Option<Expr<'b>>, is_high: bool) {
        let Some(half) = half else { return };
        let mask = if is_high { self.ir.join(&[self.ir.word(0), half]) } else { half };
        self.ir.effect(Op::Probe(Probe::Decision(Decision::Branch)), &[mask]);
    }
}

/// Whether unwritten bits decide if `value` is zero.
fn is_open<'b>(value: Expr<'b>, shadow: Expr<'b>) -> Expr<'b> {
    shadow.differs_from(0) & value.cast(shadow.ty).and_not(shadow).equals(0)
}
