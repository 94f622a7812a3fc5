//! Steps that move values among registers and lanes.

use emu_isa::ir::{LANES, Op};
use emu_jit::Word;

use super::chunk::{CHUNK_LANES, CHUNKS, chunk_mask, chunks_of, lanes_of};
use super::place::Place;
use super::placement::Site;
use super::simd::{Simd, infallible_step as step};
use super::{Frame, Step};

type Wave = [u32; LANES];

pub(super) fn step<S: Simd>(simd: S, site: &Site) -> Step {
    let ([a, a_high], [b], [c]) = (site.argument(0), site.argument(1), site.argument(2));
    let [low, high] = site.results();
    // The low word goes last, since a one-word result has it in both places.
    let set_result = move |frame: &mut Frame, value: u64| frame.set_double_word([high, low], value.rotate_left(32));
    match site.op {
        Op::Join if site.is_uniform && site.result.len() == 1 => {
            step!(simd, |frame| frame.set_word(low, frame.word(a)))
        }
        Op::Join if site.is_uniform => step!(simd, |frame| {
            frame.set_word(low, frame.word(a));
            frame.set_word(high, frame.word(a_high));
        }),
        Op::Join => step!(simd, |frame| copy(simd, frame, low, a)),
        Op::ReadIndexed(_) => {
            step!(simd, |frame| copy(simd, frame, low, frame.register_beyond(b, frame.word(a)).unwrap_or(b)))
        }
        Op::WriteIndexed(_) => step!(simd, |frame| if let Some(register) = frame.register_beyond(c, frame.word(a)) {
            copy(simd, frame, register, b);
        }),
        Op::ReadLane(_) => step!(simd, |frame| frame.set_word(low, frame.lane(b, frame.word(a) as usize))),
        Op::WriteLane(_) => step!(simd, |frame| {
            let lane = frame.word(a) as usize % LANES;
            frame.set_lanes(simd, c, lane / CHUNK_LANES, 1 << (lane % CHUNK_LANES), frame.words(b, 0));
        }),
        Op::Ballot => step!(simd, |frame| set_result(frame, frame.double_word([a, a_high]) & frame.exec())),
        Op::Pull => step!(simd, |frame| {
            // The extra lane is where those that name no lane read their zero.
            let mut values = [0; LANES + 1];
            values[..LANES].copy_from_slice(&active_words(simd, frame, a));
            let mut pulled = active_words(simd, frame, b);
            pulled.iter_mut().for_each(|lane| *lane = values[LANES.min(*lane as usize)]);
            set_active_words(simd, frame, low, &pulled);
        }),
        Op::Push => step!(simd, |frame| {
            let (values, targets) = (active_words(simd, frame, a), active_words(simd, frame, b));
            let mut pushed = [0; LANES];
            lanes_of(frame.exec()).for_each(|lane| pushed[targets[lane] as usize % LANES] = values[lane]);
            set_active_words(simd, frame, low, &pushed);
        }),
        Op::FirstLane => {
            step!(simd, |frame| frame.set_word(low, frame.lane(a, frame.exec().trailing_zeros() as usize)))
        }
        Op::Query(query) => step!(simd, |frame| set_result(frame, frame.launch.answer(query, frame.seat()))),
        ref op => unreachable!("{op:?} needs no step"),
    }
}

/// The step that gives a new wave its first registers.
pub(super) fn start<S: Simd>(simd: S) -> Step {
    step!(simd, |frame| {
        let (launch, seat) = (frame.launch, frame.seat());
        let block = [0, 1, 2].map(|axis| frame.block_index(axis));
        let (_, waves) = launch.block(block);
        for &(register, origin) in &launch.function.program().first_scalars {
            let word = match launch.data.resolve(origin) {
                Word::Constant(word) => word,
                Word::BlockIndex(axis) => block[axis],
                Word::BlockIndexYz => block[1] | block[2] << 16,
                Word::BlockInfo => waves.len() as u32 | u32::from(seat.wave == 0) << 31,
                Word::WaveIndex => seat.wave << Word::WAVE_INDEX_SHIFT,
                other => unreachable!("no register starts with {other:?}"),
            };
            frame.set_word(Place::scalar_register(register), word);
        }
        let ((indices, exec), descriptor) = (&waves[seat.wave as usize], &launch.function.info().descriptor);
        frame.set_double_word(Place::EXEC, *exec);
        let (axes, mask) = if descriptor.has_packed_thread_index {
            (1, u32::MAX)
        } else {
            (descriptor.thread_index_dimensions, 0x3ff)
        };
        for (axis, &place) in Place::THREAD_INDICES[..axes].iter().enumerate() {
            for chunk in chunks_of(*exec) {
                *frame.words_mut(place, chunk) = indices[chunk].0.map(|packed| packed >> (10 * axis) & mask);
            }
        }
    })
}

#[inline(always)]
fn copy(simd: impl Simd, frame: &mut Frame, destination: Place, source: Place) {
    if destination.is_uniform() {
        return frame.set_word(destination, frame.word(source));
    }
    let exec = frame.exec();
    for chunk in chunks_of(exec) {
        frame.set_lanes(simd, destination, chunk, chunk_mask(exec, chunk), frame.words(source, chunk));
    }
}

/// Inactive lanes read as zero.
#[inline(always)]
fn active_words(simd: impl Simd, frame: &Frame, place: Place) -> Wave {
    let mut wave = [[0; CHUNK_LANES]; CHUNKS];
    for (chunk, words) in wave.iter_mut().enumerate() {
        *words = simd.blend(chunk_mask(frame.exec(), chunk), frame.words(place, chunk), *words);
    }
    bytemuck::cast(wave)
}

#[inline(always)]
fn set_active_words(simd: impl Simd, frame: &mut Frame, place: Place, wave: &Wave) {
    for (chunk, &words) in wave.as_chunks().0.iter().enumerate() {
        frame.set_lanes(simd, place, chunk, chunk_mask(frame.exec(), chunk), words);
    }
}
