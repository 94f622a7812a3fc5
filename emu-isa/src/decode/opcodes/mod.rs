//! The name of each opcode, as `llvm-mc` disassembles it.
//!
//! Each generation has a file, with a section for each encoding that lists names in the order of their opcodes. A number
//! moves on to that opcode. `a@01|b@4` is `a` on the generation's first two processors, and `b` on its fifth.

use std::sync::OnceLock;

use crate::Processor;
use crate::instruction::Mnemonic;

const GENERATIONS: [&str; 4] =
    [include_str!("gfx9.txt"), include_str!("gfx10.txt"), include_str!("gfx11.txt"), include_str!("gfx12.txt")];

pub(super) struct Table {
    heading: &'static str,
    /// For each processor, by opcode.
    parsed: [OnceLock<Vec<Option<Mnemonic>>>; Processor::ALL.len()],
}

macro_rules! tables {
    ($($name:ident)*) => {
        $(pub(super) static $name: Table =
            Table { heading: concat!("[", stringify!($name), "]"), parsed: [const { OnceLock::new() }; _] };)*
    };
}
tables!(SOP1 SOP2 SOPC SOPK SOPP SMEM VOP1 VOP2 VOPC VOP3 VOP3P VOPD DS FLAT GLOBAL SCRATCH MUBUF MTBUF MIMG SAMPLE);

impl Table {
    pub fn get(&self, processor: Processor, opcode: u32) -> Option<Mnemonic> {
        *self.parsed[processor as usize].get_or_init(|| self.parse(processor)).get(opcode as usize)?
    }

    fn parse(&self, processor: Processor) -> Vec<Option<Mnemonic>> {
        let generation = processor.generation();
        let earlier = Processor::ALL.into_iter().filter(|&other| other < processor && other.generation() == generation);
        let column = char::from(b'0' + earlier.count() as u8);
        let own_name = |choice: &'static str| match choice.split_once('@') {
            Some((name, columns)) => columns.contains(column).then_some(name),
            None => Some(choice),
        };
        let section = GENERATIONS[generation as usize].split_once(self.heading).map_or("", |(_, rest)| rest);
        let mut names = Vec::new();
        for token in section.split_whitespace().take_while(|token| !token.starts_with('[')) {
            match token.parse() {
                Ok(opcode) => names.resize(opcode, None),
                Err(_) => names.push(token.split('|').find_map(own_name).map(Mnemonic::parse)),
            }
        }
        names
    }
}
