//! Memory instructions finish later than they start. Counters tell how many are under way, and a wave must wait on them.

use super::{Action, Form, Instruction, Movement, Path};
use crate::{Generation, Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Vector,
    Shared,
    /// Its operations finish in any order.
    Scalar,
}

#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// The counters that it may raise.
    pub raises: &'static [Counter],
    /// The one that guards its result, unless that is in doubt or fills only a part of a register.
    pub result: Option<Counter>,
    /// For each counter, by its number: how many operations may still be under way afterwards.
    pub leaves: [Option<u16>; 3],
    pub waits_for_stores: bool,
}

/// The fields of `s_waitcnt`: for vector memory, for exports, and for the rest.
pub(super) fn wait_fields(generation: Generation, fields: u16) -> [u16; 3] {
    match generation {
        Generation::Gfx9 => [fields & 15 | fields >> 14 << 4, fields >> 4 & 7, fields >> 8 & 15],
        Generation::Gfx10 => [fields & 15 | fields >> 14 << 4, fields >> 4 & 7, fields >> 8 & 63],
        _ => [fields >> 10, fields & 7, fields >> 4 & 63],
    }
}

impl Instruction {
    pub fn timing(&self) -> Timing {
        use Counter::*;
        let issue = |raises, result| Timing { raises, result, ..Timing::default() };
        match &self.form {
            Form::Memory(form) => {
                let is_whole = match form.action {
                    Action::Load(Movement { half, bytes, .. }) => half.is_none() && bytes != Movement::BLOCK_BYTES,
                    Action::Texel(_) => false,
                    _ => true,
                };
                let (raises, result): (&[_], _) = match form.path {
                    Path::Scalar | Path::ScalarBuffer => (&[Shared, Scalar], Some(Scalar)),
                    Path::Shared => (&[Shared], Some(Shared)),
                    Path::Flat => (&[Vector, Shared], None),
                    Path::Global | Path::Scratch | Path::Buffer { .. } => (&[Vector], Some(Vector)),
                };
                Timing { waits_for_stores: form.action == Action::Fence, ..issue(raises, result.filter(|_| is_whole)) }
            }
            Form::Image(_) => issue(&[Vector], None),
            Form::Opaque => issue(&[Vector, Shared], None),
            Form::Scalar(_) if self.mnemonic.stem.starts_with("sendmsg") => issue(&[Shared], None),
            Form::Scalar(form) => self.wait(form.immediate.unwrap_or(0)),
            _ => Timing::default(),
        }
    }

    fn wait(&self, count: u16) -> Timing {
        let generation = self.processor.generation();
        let (leaves, waits_for_stores) = match self.mnemonic.stem {
            "waitcnt" => {
                let [vector, _, rest] = wait_fields(generation, count);
                ([Some(vector), Some(rest), Some(rest)], generation == Generation::Gfx9 && vector < 63)
            }
            "waitcnt_vmcnt" | "wait_loadcnt" => ([Some(count), None, None], false),
            "waitcnt_lgkmcnt" => ([None, Some(count), Some(count)], false),
            "waitcnt_vscnt" | "wait_storecnt" => ([None; 3], true),
            "wait_dscnt" => ([None, Some(count), None], false),
            "wait_kmcnt" => ([None, None, Some(count)], false),
            "wait_loadcnt_dscnt" => ([Some(count >> 8 & 63), Some(count & 63), None], false),
            "wait_storecnt_dscnt" => ([None, Some(count & 63), None], true),
            "wait_idle" => ([Some(0); 3], true),
            "barrier" if self.processor < Processor::Gfx90a => ([Some(0); 3], true),
            _ => ([None; 3], false),
        };
        Timing { leaves, waits_for_stores, ..Timing::default() }
    }
}
