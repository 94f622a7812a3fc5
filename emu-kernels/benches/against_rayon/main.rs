//! Times closure kernels beside the same loops written directly on rayon. Arguments pick loops by name.
//!
//! Both sides are called from the main thread, wait for the result, and work on the very same memory. They take turns,
//! and each keeps its best time, so that other load on the machine does not favour either.

mod loops;

use std::time::{Duration, Instant};

use emu_kernels::{Buffer, Gpu, Launch, Result};

const SIDES: [usize; 3] = [128, 512, 4096];
const ROUNDS: usize = 20;
const TURN: Duration = Duration::from_millis(15);

/// One computation from `input` to `output`, written twice.
struct Contest {
    input: Buffer<f32>,
    output: Buffer<f32>,
    closure: Launch,
    rayon: Box<RayonLoop>,
}

type RayonLoop = dyn Fn(&[f32], &mut [f32]);

fn main() -> Result<()> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let gpu = Gpu::open(0)?;
    println!("{:<14}{:>10}{:>14}{:>14}{:>8}", "loop", "threads", "closure (µs)", "rayon (µs)", "ratio");
    for (name, set_up) in loops::ALL.iter().filter(|(name, _)| wanted.is_empty() || wanted.contains(&name.to_string()))
    {
        for side in SIDES {
            let [closure, rayon] = set_up(gpu, side)?.best_times(gpu)?.map(|time| time.as_secs_f64() * 1e6);
            println!("{name:<14}{:>10}{closure:>14.1}{rayon:>14.1}{:>8.2}", side * side, closure / rayon);
        }
    }
    Ok(())
}

impl Contest {
    fn best_times(&self, gpu: Gpu) -> Result<[Duration; 2]> {
        let stream = gpu.stream();
        let run_closure = || stream.launch(&self.closure).and_then(|()| stream.synchronize());
        let run_rayon = || self.input.on_host(|input| self.output.on_host(|output| (self.rayon)(input, output)))?;
        let sides: [&dyn Fn() -> Result<()>; 2] = [&run_closure, &run_rayon];

        let [ours, theirs] = sides.map(|run| {
            self.output.on_host(|output| output.fill(0.0))?;
            run()?;
            stream.download(&self.output)
        });
        assert!(ours? == theirs?, "the two sides compute different results");

        let mut best = [Duration::MAX; 2];
        for _ in 0..ROUNDS {
            for (run, best) in sides.iter().zip(&mut best) {
                let turn = Instant::now();
                while turn.elapsed() < TURN {
                    let start = Instant::now();
                    run()?;
                    *best = start.elapsed().min(*best);
                }
            }
        }
        Ok(best)
    }
}
