//! Assembly text, exactly as LLVM writes it. Messages quote it, and tests hold it against `llvm-objdump`.

mod memory;
mod scalar;
mod vector;

use std::fmt::{self, Display, Formatter};

use super::{File, Form, Format, INVERSE_TWO_PI, Instruction, Operand, Status};
use crate::{Generation, Processor};

/// Operands are separated by commas, and the options after them by spaces.
struct Text {
    processor: Processor,
    name: String,
    operands: Vec<String>,
    options: Vec<String>,
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let start =
            |name: &str| Text { processor: self.processor, name: name.into(), operands: vec![], options: vec![] };
        let mut text = start(self.name());
        match &self.form {
            Form::Scalar(form) => text.scalar(self.mnemonic.stem, form),
            Form::Vector(form) => text.vector(&self.mnemonic, form),
            Form::Dual(halves) => {
                let [first, second] = halves.each_ref().map(|(mnemonic, form)| {
                    let mut text = start(mnemonic.name);
                    text.vector(mnemonic, form);
                    text
                });
                return write!(f, "{first} :: {second}");
            }
            Form::Matrix(form) => text.matrix(form),
            Form::Memory(form) => text.memory(self.name(), form),
            Form::Image(form) => text.image(form),
            Form::Opaque => {}
        }
        text.fmt(f)
    }
}

impl Display for Text {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        let operands = (!self.operands.is_empty()).then(|| self.operands.join(", "));
        operands.iter().chain(&self.options).try_for_each(|part| write!(f, " {part}"))
    }
}

impl Text {
    fn operands(&mut self, operands: impl IntoIterator<Item = Operand>) {
        for operand in operands {
            self.operands.push(self.name_of(operand));
        }
    }

    fn option(&mut self, is_present: bool, option: impl ToString) {
        self.options.extend(is_present.then(|| option.to_string()));
    }

    fn name_of(&self, operand: Operand) -> String {
        const PAIRS: [(u16, &str); 4] = [(102, "flat_scratch"), (104, "xnack_mask"), (106, "vcc"), (126, "exec")];
        let pairs = &PAIRS[if self.processor.generation() == Generation::Gfx9 { 0 } else { 2 }..];
        match operand {
            Operand::Registers { file: File::Scalar, first, count: count @ ..=2 }
                if let Some((pair, name)) = pairs.iter().find(|&&(pair, _)| pair == first & !1) =>
            {
                format!("{name}{}", if count > 1 { "" } else { ["_lo", "_hi"][usize::from(first - pair)] })
            }
            Operand::M0 => "m0".into(),
            Operand::Null => "null".into(),
            Operand::Registers { file, first, count } => {
                let (prefix, first) = match file {
                    File::Scalar if first >= 108 => ("ttmp", first - 108),
                    File::Scalar => ("s", first),
                    File::Vector => ("v", first),
                    File::Accumulator => ("a", first),
                };
                let last = first + u16::from(count) - 1;
                if count == 1 { format!("{prefix}{first}") } else { format!("{prefix}[{first}:{last}]") }
            }
            Operand::Integer(value) => value.to_string(),
            Operand::Float(INVERSE_TWO_PI) => "0.15915494".into(),
            Operand::Float(value) => format!("{value:?}"),
            Operand::Literal(word) if (-16..=64).contains(&(word as i32)) => format!("lit({word:#x})"),
            Operand::Literal(word) => format!("{word:#x}"),
            Operand::Status(status) => String::from(match status {
                Status::SharedBase => "src_shared_base",
                Status::SharedLimit => "src_shared_limit",
                Status::PrivateBase => "src_private_base",
                Status::PrivateLimit => "src_private_limit",
                Status::VccIsZero => "src_vccz",
                Status::ExecIsZero => "src_execz",
                Status::Scc => "src_scc",
            }),
        }
    }

    /// Constants are written according to the format in which they are read.
    fn source(&self, operand: Operand, format: Format) -> String {
        match (operand, format.bits) {
            (Operand::Float(INVERSE_TWO_PI), 64) => "0.15915494309189532".into(),
            (Operand::Literal(word), 64) if word > 64 || format.is_float() => format!("{word:#x}"),
            (Operand::Literal(word), 16) => self.name_of(Operand::Literal(word & 0xffff)),
            _ => self.name_of(operand),
        }
    }
}

/// The source of each of `count` lanes.
fn lane_list(fields: u32, count: u32) -> String {
    (0..count).map(|lane| (fields >> (lane * count.ilog2()) & (count - 1)).to_string()).collect::<Vec<_>>().join(",")
}
