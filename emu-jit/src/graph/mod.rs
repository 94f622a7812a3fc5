//! A whole kernel in SSA form, simplified as it is built.
//!
//! A value is a truth, a word or a double word, and is either uniform or has one element for each lane. Unlike wave IR
//! the graph has no registers and no EXEC. What makes it fast is [`lanes`]: most integers are known as a few scalars
//! plus a constant for each lane, so addresses are computed and checked once for the wave.

mod facts;
mod fold;
mod lanes;
mod value;
mod words;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use emu_isa::ir::{Alu, Atomic, Register, Type};
use rustc_hash::FxHashMap;

pub(crate) use self::facts::Facts;
pub(crate) use self::lanes::{Lanes, Pattern, RUN, Steps};
pub(crate) use self::value::Value;
use crate::site::Placement;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(pub usize);

/// The names in brackets are the arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// What a register holds before it is written.
    Undefined,
    Constant(u64),
    Input(Input),
    /// (a base for each group of lanes, then the term's index if there is one)
    Lanes(Rc<Steps>),
    /// (mask): each lane's own bit.
    LaneBit,

    Phi,
    /// Only the simple ones. A shift's count is as wide as its value, and in range.
    Alu(Alu, Type),
    Divide(Type),
    /// (float, exponent), where the host has an instruction for it.
    Scale(Type),
    /// As in wave IR, but never uniform.
    DotOfBytes([bool; 2]),
    /// (a, b, a + b)
    Carry,
    /// (a, b, a - b)
    Borrow,
    Low,
    High,
    /// (low, high)
    Join,
    Extend {
        is_signed: bool,
    },
    /// (truth): its mask, whether or not the lanes are active.
    Bits,
    /// (vector, lane)
    ReadLane,
    /// (vector): each lane takes the lane named here, or zero if there is none such.
    Shuffle(Rc<Pattern>),
    /// (vector, lanes): the same, for lanes that are known only at run time.
    Permute,

    /// The wave's element of an array in the context, by its offset. A call may change it.
    OfWave(usize),
    /// A field of a site's [`Window`](crate::Window), by its offset.
    Window(usize, usize),
    /// (each group's pointer): `bytes` at each lane's place, and `offset` beyond.
    Fetch {
        placement: Rc<Placement>,
        offset: u64,
        bytes: u8,
        is_volatile: bool,
    },
    /// (whether the pointers are good, each group's pointer, the site's inputs...). If they are not, the site loads into
    /// a buffer. Either way the [`Output`](Self::Output)s are pointers to fetch from.
    Locate(Guarded),
    /// (whether the pointers are good, each group's pointer, the site's inputs..., data...). If they are not, the site
    /// does the store.
    Store(Guarded),
    /// (whether the lanes are within bounds, pointer, each lane's offset from that, the site's inputs..., data...). It
    /// leaves pointers as a [`Locate`](Self::Locate) does.
    Scattered {
        guarded: Guarded,
        action: Action,
        word_stride: u64,
    },
    /// (the site's inputs...): has the interpreter do something.
    Call {
        site: usize,
        is_pure: bool,
    },
    /// (call): what it left in a register. For a [`Locate`](Self::Locate), the pointer of that group.
    Output(Register),
    /// (truth, the site's inputs...): unless it holds, the site reports a fault, or a finding that the wave survives.
    Require {
        site: usize,
        is_fatal: bool,
    },
    Fence,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Guarded {
    pub site: usize,
    pub placement: Rc<Placement>,
    /// Whether only this thread can see the memory.
    pub is_exclusive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Load,
    Store,
    Update(Atomic, Type),
}

/// What stays the same while a wave runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    /// A field of the context, by its offset.
    Context(usize),
    /// A word or a double word of the launch's data, by its offset.
    LaunchData(u64),
    BlockIndex(usize),
    GridSize(usize),
    Wave,
    /// The first vector register, in one lane or in all.
    ThreadIndex(Option<usize>),
}

pub(crate) struct Node {
    pub op: Op,
    pub arguments: Vec<Id>,
    /// One of `Bool`, `U32` and `U64`.
    pub width: Type,
    pub is_uniform: bool,
    pub facts: Facts,
    pub block: usize,
}

impl Op {
    /// Such a node belongs to no block. It is cheap, and is computed again wherever it is needed.
    pub fn floats(&self) -> bool {
        matches!(self, Self::Undefined | Self::Constant(_) | Self::Input(_) | Self::Lanes(_) | Self::LaneBit)
    }

    pub fn has_effect(&self) -> bool {
        matches!(
            self,
            Self::Locate(_)
                | Self::Store(_)
                | Self::Scattered { .. }
                | Self::Call { is_pure: false, .. }
                | Self::Require { .. }
                | Self::Fence
        )
    }

    /// Whether the same arguments always give the same value.
    fn is_repeatable(&self) -> bool {
        use Op::*;
        !self.has_effect() && !matches!(self, Phi | OfWave(_) | Window(..) | Fetch { .. })
    }
}

#[derive(Default)]
pub(crate) struct Graph {
    /// Of the wave. A mask has as many bits.
    pub lanes: usize,
    nodes: boxcar::Vec<Node>,
    /// Where new nodes go.
    pub block: Cell<usize>,
    /// By block, so that a node that is found here dominates its new user.
    known: RefCell<FxHashMap<Key, Id>>,
    /// The double word that each pair of a low and a high word came from.
    wholes: RefCell<FxHashMap<(Id, Id), Id>>,
    /// For a phi of masks: a mask that holds all of its lanes.
    supersets: RefCell<FxHashMap<Id, Id>>,
    subsets: RefCell<FxHashMap<(Id, Id), bool>>,
}

type Key = (Option<usize>, Op, Vec<Id>, Type);

impl Graph {
    pub fn new(lanes: usize) -> Self {
        Self { lanes, ..Self::default() }
    }

    pub fn mask_type(&self) -> Type {
        if self.lanes == 64 { Type::U64 } else { Type::U32 }
    }

    pub fn len(&self) -> usize {
        self.nodes.count()
    }

    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id.0]
    }

    pub fn value(&self, id: Id) -> Value<'_> {
        Value { graph: self, id, ty: self.node(id).width }
    }

    /// Adds a node as it is, or finds its twin.
    pub fn add(&self, op: Op, arguments: &[Value], ty: Type, is_uniform: bool, facts: Facts) -> Value<'_> {
        let (arguments, width): (Vec<_>, _) = (arguments.iter().map(|value| value.id).collect(), ty.unsigned());
        let block = self.block.get();
        let push = |op, arguments| Id(self.nodes.push(Node { op, arguments, width, is_uniform, facts, block }));
        let id = if op.is_repeatable() {
            let mut known = self.known.borrow_mut();
            let entry = known.entry(((!op.floats()).then_some(block), op, arguments, width));
            *entry.or_insert_with_key(|(_, op, arguments, _)| push(op.clone(), arguments.clone()))
        } else {
            push(op, arguments)
        };
        Value { graph: self, id, ty }
    }

    /// Adds a node of which nothing is known, and that is uniform if its arguments are.
    pub fn plain(&self, op: Op, arguments: &[Value], ty: Type) -> Value<'_> {
        self.add(op, arguments, ty, arguments.iter().all(Value::is_uniform), Facts::unknown(ty))
    }

    pub fn uniform(&self, op: Op, arguments: &[Value], ty: Type) -> Value<'_> {
        self.add(op, arguments, ty, true, Facts::unknown(ty))
    }

    pub fn constant(&self, ty: Type, bits: u64) -> Value<'_> {
        let bits = bits & Facts::unknown(ty).bits;
        self.add(Op::Constant(bits), &[], ty, true, Facts::exactly(bits))
    }

    pub fn word(&self, bits: u32) -> Value<'_> {
        self.constant(Type::U32, bits.into())
    }

    pub fn double_word(&self, bits: u64) -> Value<'_> {
        self.constant(Type::U64, bits)
    }

    pub fn all_lanes(&self) -> Value<'_> {
        self.constant(self.mask_type(), u64::MAX)
    }

    pub fn undefined(&self, ty: Type) -> Value<'_> {
        self.uniform(Op::Undefined, &[], ty)
    }

    pub fn input(&self, input: Input, ty: Type, facts: Facts) -> Value<'_> {
        self.add(Op::Input(input), &[], ty, input != Input::ThreadIndex(None), facts)
    }
}
