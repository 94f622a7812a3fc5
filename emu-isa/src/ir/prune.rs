//! Removes what nothing reads. Mostly that is condition codes and carries, which the next instruction overwrites.

use super::{Block, Node, Op, Register, Value};

impl Block {
    pub(super) fn prune(&mut self) {
        let is_needed = self.find_needed();
        let mut kept = 0;
        let new_index: Vec<_> = is_needed.iter().map(|&needed| (Value(kept), kept += usize::from(needed)).0).collect();
        let mut needed = is_needed.into_iter();
        self.nodes.retain(|_| needed.next() == Some(true));
        for value in self.nodes.iter_mut().flat_map(|node| &mut node.arguments).chain(self.exit.argument_mut()) {
            *value = new_index[value.0];
        }
    }

    fn find_needed(&self) -> Vec<bool> {
        let mut is_needed = vec![false; self.nodes.len()];
        if let Some(value) = self.exit.argument() {
            is_needed[value.0] = true;
        }
        // The uniform registers that are written again before they are read. Every operation on lanes reads EXEC.
        let mut overwritten: Vec<Register> = Vec::new();
        for (index, Node { op, arguments, .. }) in self.nodes.iter().enumerate().rev() {
            is_needed[index] |= match *op {
                Op::Write(register) if overwritten.contains(&register) => false,
                Op::Write(register) if register.is_uniform() && !Register::EXEC.contains(&register) => {
                    overwritten.push(register);
                    true
                }
                Op::Write(_) | Op::WriteIndexed(_) | Op::WriteLane(_) | Op::Fence | Op::Probe(_) => true,
                // Even a load can fault.
                Op::Load(_) | Op::UniformLoad(_) | Op::Store(_) | Op::Atomic(..) | Op::Texel(_) => true,
                _ => false,
            };
            if is_needed[index] {
                arguments.iter().for_each(|argument| is_needed[argument.0] = true);
                match *op {
                    Op::Read(register) => overwritten.retain(|&other| other != register),
                    Op::ReadIndexed(_) => overwritten.clear(),
                    _ => {}
                }
            }
        }
        is_needed
    }
}
