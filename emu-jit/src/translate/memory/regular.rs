//! Accesses whose lanes lie in a pattern. Each takes one check for a group of lanes, active or not, or none at all.

use std::rc::Rc;

use emu_isa::ir::{self, Access, Alu, LANES, Register, Space, Type};
use itertools::{Itertools, chain};

use super::{Bounds, ROW_BYTES, widest};
use crate::SHARED_MARGIN;
use crate::graph::{Guarded, Lanes, Op, RUN, Value};
use crate::site::{Address, CheckedAccess, Index, Placement};
use crate::translate::Translator;
use crate::translate::operations::Words;
use crate::translate::sites::{Draft, words_shape};

/// The furthest apart that the lanes of a group may lie.
const MAX_SPAN: u64 = 12 << 10;

/// An access, as far as it is known when compiling.
pub(super) struct Regular<'g> {
    access: Access,
    address: Lanes<'g>,
    index: Option<Lanes<'g>>,
    placement: Placement,
    /// From the address of a group's first lane to the lowest of any.
    least: i64,
}

impl<'g> Translator<'g, '_> {
    pub(super) fn load_regular(&mut self, regular: &Regular<'g>, op: ir::Op, exec: Value<'g>) -> Words<'g> {
        let (is_good, mut pointers) = self.check(regular, regular.is_aligned() && self.kernel.has_shared_margin);
        if is_good.as_constant() != Some(1) {
            let (mut draft, mut address) = self.draft(regular, exec);
            let is_scalar = matches!(op, ir::Op::UniformLoad(_));
            if is_scalar {
                address = draft.read(&[0, 1].map(Register::Scalar));
            }
            let loaded = draft.push(op, &[address], words_shape(regular.access.bytes.div_ceil(4), is_scalar));
            let (results, arguments) = (draft.keep(loaded), chain!([is_good], pointers, draft.values()).collect_vec());
            let located = self.graph.uniform(Op::Locate(self.finish(regular, draft, results)), &arguments, Type::Bool);
            pointers = self.pointers_of(located, regular.placement.groups);
        }
        self.fetch(&Rc::new(regular.placement.clone()), &pointers, regular.access.cache.is_coherent())
    }

    pub(super) fn store_regular(&mut self, regular: &Regular<'g>, words: &[Value<'g>], exec: Value<'g>) {
        let last_lane =
            (exec.as_double_word().apply(Alu::LeadingZeros, &[]).low() ^ 63) & (self.graph.lanes as i64 - 1);
        let words = words
            .iter()
            .map(|&word| if regular.placement.is_single() { word.read_lane(last_lane) } else { word })
            .collect_vec();
        let (mut draft, address) = self.draft(regular, exec);
        let data = draft.pass(words_shape(words.len() as u8, false), &words);
        draft.push(ir::Op::Store(regular.access), &[address, data], words_shape(0, true));
        let (is_good, pointers) = self.check(regular, false);
        let arguments = chain!([is_good], pointers, draft.values(), widest(&words, regular.access.space)).collect_vec();
        self.graph.uniform(Op::Store(self.finish(regular, draft, Vec::new())), &arguments, Type::Bool);
    }

    /// Whether every lane is within bounds, and each group's pointer.
    fn check(&self, regular: &Regular<'g>, may_read_margin: bool) -> (Value<'g>, Vec<Value<'g>>) {
        let Regular { access, address, index, placement, least } = regular;
        let Bounds { start, host, size } = self.bounds(access.space);
        let of_group = |group: usize| {
            let first = address.bases[group] + (i64::from(access.displacement) + least);
            match (access.space, address.term.zip(index.as_ref())) {
                (Space::Shared, _) => {
                    let margin = if may_read_margin { SHARED_MARGIN as i64 } else { 0 };
                    let offset = (first + margin).extend();
                    ((offset + placement.span() as i64).is_at_most(size + 2 * margin), host + offset - margin)
                }
                (Space::Private, _) => {
                    let fits = (first.extend() + i64::from(access.bytes)).is_at_most(size);
                    (fits & (first & 3).equals(0), host + first.extend() * LANES as i64)
                }
                (space, term) => {
                    let lowest = term.map_or(first, |((term, _), index)| first + term.of(index.bases[group]));
                    let is_inside = (lowest - start).is_below(size);
                    let is_good = term
                        .map_or(is_inside, |((term, _), index)| is_inside & cannot_wrap(index, group, term.is_signed));
                    (is_good, if space == Space::Flat { host + (lowest - start) } else { lowest })
                }
            }
        };
        let (truths, pointers): (Vec<_>, Vec<_>) = (0..placement.groups).map(of_group).unzip();
        (truths.into_iter().reduce(|a, b| a & b).expect("there is a group"), pointers)
    }

    /// Also gives the address, as the site reads it.
    fn draft(&self, regular: &Regular<'g>, exec: Value<'g>) -> (Draft<'g>, ir::Value) {
        let mut draft = Draft::new(self.address, exec);
        for &base in chain!(&regular.address.bases, regular.index.iter().flat_map(|index| &index.bases)) {
            let register = draft.take_registers(2, true)[0];
            draft.inputs.push((register, base));
        }
        let registers = draft.take_registers(2, false);
        let address = draft.read(&registers[..regular.address.ty().words().into()]);
        (draft, address)
    }

    fn finish(&mut self, regular: &Regular<'g>, draft: Draft<'g>, results: Vec<Register>) -> Guarded {
        let Regular { access, address, index, placement, .. } = regular;
        let index = address.term.zip(index.as_ref()).map(|((term, _), index)| Index {
            steps: index.pattern.clone(),
            is_signed: term.is_signed,
            scale: term.scale,
        });
        let address = Some(Address { groups: placement.groups, steps: address.pattern.clone(), index });
        let (writes, span) = (results.is_empty(), placement.span());
        self.sites.push(draft.finish(Some(CheckedAccess {
            access: *access,
            writes,
            address,
            span,
            placement: placement.clone(),
            results,
        })));
        let is_exclusive = matches!(access.space, Space::Shared | Space::Private);
        Guarded { site: self.sites.len() - 1, placement: Rc::new(placement.clone()), is_exclusive }
    }
}

/// Whether the indices of a group's lanes are as far apart as their steps say.
fn cannot_wrap<'g>(index: &Lanes<'g>, group: usize, is_signed: bool) -> Value<'g> {
    let (least, most) =
        index.pattern.iter().map(|&step| i64::from(step as i32)).minmax().into_option().unwrap_or_default();
    (index.bases[group] + (least + (i64::from(is_signed) << 31))).is_at_most(i64::from(u32::MAX) - (most - least))
}

impl<'g> Regular<'g> {
    pub fn new(access: Access, address: Value<'g>) -> Option<Self> {
        let address = address.as_lanes()?;
        if access.space == Space::Private {
            let offsets = (0..address.pattern.len() as u64).map(|lane| 4 * lane).collect();
            let placement = Placement { groups: 1, offsets, bytes: access.bytes, word_stride: ROW_BYTES };
            let is_rows = access.bytes >= 4 && address.clone().into_value().is_uniform();
            return is_rows.then_some(Self { access, address, index: None, placement, least: 0 });
        }
        let index = address.term.map(|(_, index)| index.as_lanes().ok_or(())).transpose().ok()?;
        let finest = address.regrouped(index.as_ref().map_or(1, |index| index.bases.len()));
        finest.groupings().find_map(|address| {
            let groups = address.bases.len();
            let index = index.as_ref().map(|index| index.regrouped(groups));
            let offset = |lane: usize| {
                let own = if address.ty() == Type::U32 {
                    address.pattern[lane] as i32 as i64
                } else {
                    address.pattern[lane] as i64
                };
                let indexed =
                    address.term.zip(index.as_ref()).map(|((term, _), index)| (index.pattern[lane] as i32, term.scale));
                indexed.map_or(Some(own), |(step, scale)| own.checked_add(i64::from(step).checked_mul(scale as i64)?))
            };
            let offsets: Vec<_> = (0..address.pattern.len()).map(offset).collect::<Option<_>>()?;
            let (&least, &most) = offsets.iter().minmax().into_option()?;
            let offsets = offsets.iter().map(|offset| offset.abs_diff(least)).collect();
            let placement = Placement { groups, offsets, bytes: access.bytes, word_stride: 4 };
            // A flat address may turn out to be private, where lanes with the same one have different bytes.
            let is_usable =
                most.abs_diff(least) < MAX_SPAN && (access.space != Space::Flat || placement.keeps_lanes_apart());
            is_usable.then_some(Self { access, address, index, placement, least })
        })
    }

    /// Whether all lanes have one address, or each run of them has neighbouring ones.
    pub fn is_storable(&self) -> bool {
        let stride = if self.access.space == Space::Private { 4 } else { self.access.bytes.into() };
        let is_consecutive = |run: &[u64]| run.iter().tuple_windows().all(|(a, b)| *b == a + stride);
        self.placement.is_single() || self.placement.offsets.chunks(RUN).all(is_consecutive)
    }

    /// Whether each element is sure to be wholly inside its memory or wholly outside.
    fn is_aligned(&self) -> bool {
        let steps = self.address.pattern.iter().fold(self.access.displacement as u64, |all, step| all | step);
        (steps | self.address.base_facts().bits).is_multiple_of(self.access.bytes.next_power_of_two().into())
    }
}
