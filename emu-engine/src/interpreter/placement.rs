//! Decides where each value of a block lives, so that most instructions become a single step.
//!
//! Reading a register, joining words and splitting them cost nothing: users of the value are pointed at the register.
//! A result that is written to a register is computed straight into it. Only hazards cost a temporary and a copy.

use std::ops::Range;

use emu_isa::ir::{Alu, Block, Node, Op, Register, Type, Value};

use super::place::{Constants, Place};

/// An operation that does real work, and the places of its words.
pub(super) struct Site {
    /// [`Op::Join`] stands for a copy.
    pub op: Op,
    pub arguments: Vec<Vec<Place>>,
    pub result: Vec<Place>,
    /// Empty unless its [`Op::Flag`] is used.
    pub flag: Vec<Place>,
    /// Whether it runs once for the wave, whatever EXEC is.
    pub is_uniform: bool,
    pub address: u64,
}

impl Site {
    /// The first `N` words of an argument. A uniform truth value is both halves of its own mask.
    pub fn argument<const N: usize>(&self, index: usize) -> [Place; N] {
        padded(self.arguments.get(index).map_or(&[], Vec::as_slice))
    }

    pub fn results<const N: usize>(&self) -> [Place; N] {
        padded(&self.result)
    }

    pub fn flag(&self) -> Option<[Place; 2]> {
        (!self.flag.is_empty()).then(|| padded(&self.flag))
    }
}

fn padded<const N: usize>(places: &[Place]) -> [Place; N] {
    std::array::from_fn(|index| places.get(index).or(places.first()).copied().unwrap_or(Place::UNUSED))
}

pub(super) struct Placement {
    pub sites: Vec<Site>,
    pub constants: Constants,
    pub exit_argument: [Place; 2],
}

/// One word that some node produces. Values are lists of these. A truth value that varies by lane is a mask of two.
#[derive(Clone, Copy)]
struct Atom {
    last_use: usize,
    /// The first node that writes it to a register.
    written: Option<(usize, Register)>,
    place: Place,
    /// The register or the temporary that it occupies.
    register: Option<Register>,
    temporary: Option<usize>,
}

struct Placer<'a> {
    nodes: &'a [Node],
    atoms: Vec<Atom>,
    /// For each node, the atoms of its value.
    values: Vec<Vec<usize>>,
    /// Placed atoms that are still to be used.
    live: Vec<usize>,
    constants: Constants,
    sites: Vec<Site>,
}

impl Placement {
    pub fn of(block: &Block) -> Self {
        let (atoms, values, live, constants, sites) = Default::default();
        let mut placer = Placer { nodes: &block.nodes, atoms, values, live, constants, sites };
        (0..block.nodes.len()).for_each(|index| placer.find_atoms(index));
        let exit_argument = block.exit.argument();
        for &atom in exit_argument.iter().flat_map(|value| &placer.values[value.0]) {
            placer.atoms[atom].last_use = block.nodes.len();
        }
        (0..block.nodes.len()).for_each(|index| placer.place(index));
        let exit_argument = padded(&exit_argument.map_or(Vec::new(), |value| placer.places_of(value)));
        Self { sites: placer.sites, constants: placer.constants, exit_argument }
    }
}

impl Placer<'_> {
    /// Whether a node only renames words that exist already.
    fn is_alias(&self, node: &Node) -> bool {
        match node.op {
            Op::Join | Op::Word(_) | Op::LaneBit => true,
            // A comparison on lanes leaves the bits of inactive lanes clear.
            Op::Ballot => {
                let truth = &self.nodes[node.arguments[0].0];
                !truth.shape.is_uniform
                    && (truth.op == Op::Flag || matches!(truth.op, Op::Alu(_, ty) if ty != Type::Bool))
            }
            _ => false,
        }
    }

    fn find_atoms(&mut self, index: usize) {
        let node = &self.nodes[index];
        let used: Vec<usize> = node.arguments.iter().flat_map(|value| &self.values[value.0]).copied().collect();
        if self.is_alias(node) {
            return self.values.push(match node.op {
                Op::Word(word) => vec![used[usize::from(word)]],
                Op::Ballot => used.into_iter().take(node.shape.words.into()).collect(),
                _ => used,
            });
        }
        used.iter().for_each(|&atom| self.atoms[atom].last_use = index);
        if let Op::Write(register) = node.op {
            self.atoms[used[0]].written.get_or_insert((index, register));
        }
        let count = if node.shape.is_bool && !node.shape.is_uniform { 2 } else { node.shape.words.into() };
        let atom = Atom { last_use: index, written: None, place: Place::UNUSED, register: None, temporary: None };
        self.values.push((self.atoms.len()..self.atoms.len() + count).collect());
        self.atoms.extend(std::iter::repeat_n(atom, count));
    }

    fn place(&mut self, index: usize) {
        let node = &self.nodes[index];
        if self.is_alias(node) {
            return;
        }
        self.live.retain(|&atom| self.atoms[atom].last_use >= index);
        let atoms = self.values[index].clone();
        match node.op {
            Op::Constant(word) => self.atoms[atoms[0]].place = self.constants.uniform(word),
            Op::CodeAddress(address) => {
                for (&atom, shift) in atoms.iter().zip([0, 32]) {
                    self.atoms[atom].place = self.constants.uniform((address >> shift) as u32);
                }
            }
            Op::LaneConstants(ref words) => self.atoms[atoms[0]].place = self.constants.vector(words),
            Op::Read(register) if self.survives_in(register, atoms[0], index) => {
                self.put_in_register(atoms[0], register)
            }
            Op::Read(register) => {
                let source = self.constants.register(register);
                self.put_in_temporary(atoms[0], source.is_uniform());
                self.copy(index, self.atoms[atoms[0]].place, source);
            }
            Op::Write(register) => {
                let (destination, source) = (self.constants.register(register), self.places_of(node.arguments[0])[0]);
                self.copy(index, destination, source);
            }
            Op::Flag => {}
            _ => self.place_work(index),
        }
    }

    fn place_work(&mut self, index: usize) {
        let node = &self.nodes[index];
        let has_flag = self.nodes.get(index + 1).is_some_and(|next| next.op == Op::Flag);
        let last = index + usize::from(has_flag);
        (index..=last).for_each(|value| self.place_result(value, index, last));
        let mut arguments: Vec<_> = node.arguments.iter().map(|&value| self.places_of(value)).collect();
        if let Some(register) = named_register(&node.op) {
            arguments.push(vec![self.constants.register(register)]);
        }
        let result = self.places_of(Value(index));
        let (op, is_uniform) = match node.op {
            // Logic on truth values is logic on their masks.
            Op::Alu(logic @ (Alu::And | Alu::AndNot | Alu::Or | Alu::Xor), Type::Bool) => {
                (Op::Alu(logic, if result.len() == 2 { Type::U64 } else { Type::U32 }), true)
            }
            ref op => (op.clone(), node.shape.is_uniform),
        };
        let flag = if has_flag { self.places_of(Value(last)) } else { Vec::new() };
        self.sites.push(Site { op, arguments, result, flag, is_uniform, address: node.address });
    }

    /// Places a value of the step that does the work of nodes `first` to `last`.
    fn place_result(&mut self, value: usize, first: usize, last: usize) {
        let shape = self.nodes[value].shape;
        let is_stored_once = shape.is_uniform || shape.is_bool;
        for atom in self.values[value].clone() {
            let register = self.atoms[atom].written.filter(|&(write, register)| {
                register.is_uniform() == is_stored_once && self.may_write_early(register, atom, first, last + 1..write)
            });
            match register {
                Some((_, register)) => self.put_in_register(atom, register),
                None => self.put_in_temporary(atom, is_stored_once),
            }
        }
    }

    /// Whether node `index` can put `atom` straight into the register that the node after `skipped` would copy it to.
    fn may_write_early(&self, register: Register, atom: usize, index: usize, skipped: Range<usize>) -> bool {
        let holds_needed_value =
            |&other: &usize| self.atoms[other].register == Some(register) && self.atoms[other].last_use > index;
        let would_notice = |node: &Node| {
            let depends_on_exec = !node.shape.is_uniform && !self.is_alias(node) || node.shape.words == 0;
            match node.op {
                Op::Read(other) => other == register,
                Op::Write(other) if Register::EXEC.contains(&register) => other == register || !other.is_uniform(),
                Op::Write(other) => other == register || !register.is_uniform() && Register::EXEC.contains(&other),
                ref op => named_register(op).is_some() || Register::EXEC.contains(&register) && depends_on_exec,
            }
        };
        !self.live.iter().any(holds_needed_value)
            && !self.nodes[skipped.clone()].iter().any(would_notice)
            && self.survives_in(register, atom, skipped.end)
    }

    /// Whether nothing overwrites `register` between node `index` and the last use of `atom`.
    fn survives_in(&self, register: Register, atom: usize, index: usize) -> bool {
        let between = self.nodes.get(index + 1..self.atoms[atom].last_use).unwrap_or(&[]);
        !between.iter().any(|node| match node.op {
            Op::Write(other) => other == register,
            Op::WriteIndexed(_) | Op::WriteLane(_) => true,
            _ => false,
        })
    }

    fn put_in_register(&mut self, atom: usize, register: Register) {
        self.atoms[atom].register = Some(register);
        self.atoms[atom].place = self.constants.register(register);
        self.live.push(atom);
    }

    fn put_in_temporary(&mut self, atom: usize, is_uniform: bool) {
        let is_free = |&slot: &usize| self.live.iter().all(|&other| self.atoms[other].temporary != Some(slot));
        let slot = (0..=self.live.len()).find(is_free).expect("there are more candidates than holders");
        self.atoms[atom].temporary = Some(slot);
        self.atoms[atom].place = Place::temporary(slot, is_uniform);
        self.live.push(atom);
    }

    /// Two uniform copies in a row, as of a 64-bit value, share a step.
    fn copy(&mut self, index: usize, destination: Place, source: Place) {
        let is_uniform = destination.is_uniform();
        match self.sites.last_mut() {
            _ if destination == source => {}
            Some(last) if last.op == Op::Join && last.is_uniform && is_uniform && last.result.len() == 1 => {
                last.arguments[0].push(source);
                last.result.push(destination);
            }
            _ => {
                let (arguments, result, address) = (vec![vec![source]], vec![destination], self.nodes[index].address);
                self.sites.push(Site { op: Op::Join, arguments, result, flag: Vec::new(), is_uniform, address });
            }
        }
    }

    fn places_of(&self, value: Value) -> Vec<Place> {
        self.values[value.0].iter().map(|&atom| self.atoms[atom].place).collect()
    }
}

/// The register that an operation reaches by itself. Its place follows the arguments.
fn named_register(op: &Op) -> Option<Register> {
    match *op {
        Op::ReadIndexed(register) | Op::WriteIndexed(register) => Some(register),
        Op::ReadLane(index) | Op::WriteLane(index) => Some(Register::Vector(index)),
        _ => None,
    }
}
