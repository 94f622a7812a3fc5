//! Arithmetic, in LLVM's instructions.

use emu_isa::ir::Alu::{self, *};
use emu_isa::ir::Type::{self, *};
use itertools::Itertools;

use super::Emitter;
use super::text::{BOOL, Operand, Ty, WORD, compute};
use crate::graph::{Op, Value};

impl<'a> Emitter<'a> {
    pub(super) fn alu(&mut self, value: Value<'a>, part: usize) -> Operand {
        let ty = match *value.op() {
            Op::Alu(Select, _) => return self.select(value, part),
            Op::Alu(IsInClass, ty) => {
                let (tested, classes) =
                    (self.like(value, value.argument(0), part, ty), self.scalar(value.argument(1), U32));
                // LLVM numbers the classes as the device does.
                return self.text.intrinsic("is.fpclass", tested.ty.of("i1"), &[tested, classes]);
            }
            Op::Alu(_, ty) | Op::Divide(ty) | Op::Scale(ty) => ty,
            _ => U32,
        };
        let mut arguments =
            value.node().arguments.iter().map(|&id| self.like(value, self.value(id), part, ty)).collect_vec();
        let (text, a) = (&mut self.text, arguments[0].clone());
        let alu = match *value.op() {
            Op::Alu(Convert(to), _) => return self.convert(&a, ty, to, self.type_of(value, to)),
            Op::Alu(alu, _) => alu,
            Op::Divide(_) => return text.binary("fdiv", &a, &arguments[1]),
            Op::Scale(_) => return self.scale(&a, &arguments[1]),
            Op::DotOfBytes(are_signed) => return self.dot_of_bytes([&a, &arguments[1]], are_signed),
            Op::Carry => return text.binary("icmp ult", &arguments[2], &a),
            Op::Borrow => return text.binary("icmp ult", &a, &arguments[1]),
            ref op => unreachable!("{op:?} is no arithmetic"),
        };
        if let Some(opcode) = opcode(alu, ty) {
            return text.binary(opcode, &a, &arguments[1]);
        }
        match alu {
            NegatedFma => arguments[0] = compute!(text, a.ty, "fneg {a}"),
            // Zero is as good an argument as any.
            LeadingZeros | TrailingZeros => arguments.push(BOOL.constant(0)),
            _ => {}
        }
        text.intrinsic(intrinsic(alu, ty), a.ty, &arguments)
    }

    fn select(&mut self, value: Value<'a>, part: usize) -> Operand {
        let [yes, no] = [0, 1].map(|index| self.like(value, value.argument(index), part, value.ty));
        let truth = self.like(value.argument(2), value.argument(2), part, Bool);
        self.text.select(&truth, &yes, &no)
    }

    fn convert(&mut self, value: &Operand, from: Type, to: Type, ty: Ty) -> Operand {
        let steps: &[(&str, Ty)] = match (from, to) {
            (F16, _) => &[("trunc", ty.of("i16")), ("bitcast", ty.of("half")), ("fpext", ty)],
            (_, F16) => &[("fptrunc", ty.of("half")), ("bitcast", ty.of("i16")), ("zext", ty)],
            (F32, F64) => &[("fpext", ty)],
            (F64, F32) => &[("fptrunc", ty)],
            (I32, _) => &[("sitofp", ty)],
            (U32, _) => &[("uitofp", ty)],
            // Out of range these give poison, which a select always leaves out.
            (_, I32) => &[("fptosi", ty)],
            _ => &[("fptoui", ty)],
        };
        let converted = steps.iter().fold(value.clone(), |value, &(opcode, ty)| self.text.convert(opcode, &value, ty));
        // LLVM would move arithmetic into half precision, which it then does lane by lane.
        if from == F16 { self.text.intrinsic("arithmetic.fence", ty, &[converted]) } else { converted }
    }

    /// The host multiplies pairs of halves, so the even bytes go first and then the odd ones.
    fn dot_of_bytes(&mut self, factors: [&Operand; 2], are_signed: [bool; 2]) -> Operand {
        let (text, ty, halves) = (&mut self.text, factors[0].ty, Ty::integer(16, 2 * self.lanes));
        let name = if self.lanes == 16 { "avx512.pmaddw.d.512" } else { "avx2.pmadd.wd" };
        let sums = [8, 0].map(|up| {
            let [a, b] = [0, 1].map(|index| {
                let pairs = text.convert("bitcast", factors[index], halves);
                let raised = text.binary("shl", &pairs, &halves.constant(up));
                text.binary(if are_signed[index] { "ashr" } else { "lshr" }, &raised, &halves.constant(8))
            });
            compute!(text, ty, "call {ty} @llvm.x86.{name}({a}, {b})")
        });
        text.binary("add", &sums[0], &sums[1])
    }

    /// The instruction takes one register at a time.
    fn scale(&mut self, value: &Operand, exponent: &Operand) -> Operand {
        let (kind, length) = if value.ty.element == "float" { ("ps", 16) } else { ("pd", 8) };
        let (text, ty) = (&mut self.text, Ty { length, ..value.ty });
        let (every_lane, current_rounding) = (Ty::integer(length as u32, 0).constant(u64::MAX), WORD.constant(4));
        let registers = (0..self.lanes).step_by(length).map(|first| {
            let [a, b] = [value, exponent].map(|whole| text.shuffle(whole, whole, first..first + length));
            compute!(
                text,
                ty,
                "call {ty} @llvm.x86.avx512.mask.scalef.{kind}.512({a}, {b}, {a}, {every_lane}, {current_rounding})"
            )
        });
        let registers = registers.collect_vec();
        text.concatenate(&registers)
    }
}

fn opcode(alu: Alu, ty: Type) -> Option<&'static str> {
    let [unsigned, signed, float] = match alu {
        Add => ["add", "add", "fadd"],
        Sub => ["sub", "sub", "fsub"],
        Mul => ["mul", "mul", "fmul"],
        And => ["and"; 3],
        Or => ["or"; 3],
        Xor => ["xor"; 3],
        ShiftLeft => ["shl"; 3],
        ShiftRight => ["lshr", "ashr", "lshr"],
        Equal => ["icmp eq", "icmp eq", "fcmp oeq"],
        NotEqual => ["icmp ne", "icmp ne", "fcmp une"],
        Less => ["icmp ult", "icmp slt", "fcmp olt"],
        LessOrEqual => ["icmp ule", "icmp sle", "fcmp ole"],
        _ => return None,
    };
    Some([unsigned, signed, float][usize::from(ty.is_signed()) + 2 * usize::from(ty.is_float())])
}

fn intrinsic(alu: Alu, ty: Type) -> &'static str {
    match (alu, ty.is_signed()) {
        (Min, false) => "umin",
        (Min, true) => "smin",
        (Max, false) => "umax",
        (Max, true) => "smax",
        (ReverseBits, _) => "bitreverse",
        (CountOnes, _) => "ctpop",
        (LeadingZeros, _) => "ctlz",
        (TrailingZeros, _) => "cttz",
        (Fma | NegatedFma, _) => "fma",
        (Sqrt, _) => "sqrt",
        (Floor, _) => "floor",
        (Ceil, _) => "ceil",
        (Truncate, _) => "trunc",
        (RoundEven, _) => "roundeven",
        _ => unreachable!("{alu:?} is spelt out in simpler operations"),
    }
}
