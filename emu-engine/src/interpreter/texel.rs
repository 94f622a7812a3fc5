//! Hands a wave's registers to [`texel::access`], and takes its results.

use emu_isa::ir::{LANES, TexelAccess};

use super::Step;
use super::chunk::lanes_of;
use super::placement::Site;
use super::simd::Simd;
use crate::texel::{self, Operands};

pub(super) fn step<S: Simd>(simd: S, site: &Site, access: TexelAccess) -> Step {
    let (descriptor, [uniform, address, given]) = (site.argument(0), [1, 2, 3].map(|index| site.argument(index)));
    let results = site.result.clone();
    simd.step(move |frame| {
        let in_each_lane =
            |places: [_; 4]| -> [_; LANES] { std::array::from_fn(|lane| places.map(|place| frame.lane(place, lane))) };
        let mut operands = Operands {
            descriptor: descriptor.map(|place| frame.word(place)),
            uniform: uniform.map(|place| frame.word(place)),
            addresses: in_each_lane(address),
            texels: if results.is_empty() { in_each_lane(given) } else { [[0; 4]; LANES] },
        };
        texel::access(frame.launch, access, frame.exec(), &mut operands)?;
        for lane in lanes_of(frame.exec()) {
            results.iter().zip(operands.texels[lane]).for_each(|(&place, word)| frame.set_lane(place, lane, word));
        }
        Ok(())
    })
}
