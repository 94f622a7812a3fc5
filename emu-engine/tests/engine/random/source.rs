//! Writes random kernels that have no races and no undefined behaviour. `programs/random.h` has their variables.

use fastrand::Rng;

const BLOCKS: [&str; 12] =
    ["256", "64", "100", "1024", "7", "16, 16", "32, 8", "8, 8", "48, 3", "20, 7", "64, 2, 2", "4, 4, 8"];

/// A capital letter stands for a random expression of that kind: see [`Writer::expand`].
const WORDS: &[&str] = &[
    "(U + U)", "(U - U)", "(U * U)", "(U & U)", "(U | U)", "(U ^ U)", "(U + K)", "(U * K)", "(U & K)", "(U | K)", "(U ^ K)",
    "(U >> (K & 31))", "(U << (U & 31))", "u32(int(U) >> (U & 31))", "(U / (K + 1))", "(U % (U | 1))", "min(U, U)",
    "u32(max(int(U), int(U)))", "(C ? U : U)", "u32(__popc(U))", "u32(__clz(U))", "__brev(U)", "__umulhi(U, U)",
    "u32(__umul24(U, U))", "u32(short(U))", "__byte_perm(U, U, K)", "__funnelshift_r(U, U, K)", "u32(W)", "u32(W >> 32)", "bits(F)",
    "u32(__float2int_rz(F))", "in[I]", "in[int(I) - 2]", "u32(((const u8*)in)[I])", "u32(((const u16*)in)[I])", "*p", "p[-1]",
    "sum(((const uint4*)in)[I])", "sum(*(const Three*)(in + I))", "unaligned((const u8*)in + I)", "fixed[S]", "own[U % 24]",
    "own[n * one % 24]", "mix(U, U)", "nested(U, in + I)",
];
const WORD_LEAVES: &[&str] =
    &["u0", "u1", "u2", "u3", "t", "id", "n", "block", "u32(threadIdx.x)", "u32(threadIdx.y)", "K", "(t / 32)"];
const DOUBLE_WORDS: &[&str] = &[
    "(W + W)", "(W - W)", "(W * W)", "(W ^ W)", "(W << (U & 63))", "(W >> (K & 63))", "u64(int(U))", "(u64(U) * U + W)",
    "(C ? W : W)", "((const u64*)in)[I]", "bits(D)",
];
const FLOATS: &[&str] = &[
    "(F + F)", "(F * F)", "(F / F)", "fmaf(F, F, F)", "fminf(F, F)", "fmaxf(F, -(F))", "sqrtf(F)", "rsqrtf(F)", "expf(F)",
    "logf(F)", "floorf(F)", "ldexpf(F, int(U) >> 24)", "float(int(U))", "float(D)", "float(_Float16(F) * _Float16(F))",
    "(C ? F : F)",
];
const DOUBLES: &[&str] = &["(D + D)", "(D * D)", "(D / D)", "sqrt(D)", "fmin(D, D)", "double(F)", "double(U)", "(C ? D : D)"];
const CONDITIONS: &[&str] = &[
    "(U < U)", "(int(U) <= int(U))", "(U & 1)", "(t < K)", "(t >= K)", "(t == K)", "(int(id) - 70 < int(n))", "(W < W)",
    "(F < F)", "(C && C)", "(C || C)", "(n > K)", "(block & 1)",
];
/// Each is below 16,384.
const INDICES: &[&str] = &[
    "id", "(id + K % 9)", "(2 * id)", "(id ^ 1)", "(8191 - id)", "(id * one)", "(threadIdx.y * n + threadIdx.x)",
    "(threadIdx.x * 15 + threadIdx.y)", "(t / 16)", "block", "(U & 8191)", "(size_t(id) + n)",
];
const SHARED_INDICES: &[&str] = &["t", "(size - 1 - t)", "(t / 2)", "0", "(U % size)", "(t ? t - 1 : 0)"];
const STATEMENTS: &[&str] = &[
    "u0 = U;", "u1 += U;", "u2 ^= U;", "u3 = U;", "w0 = W;", "w1 += W;", "f0 = F;", "f1 += F;", "d0 = D;", "p = in + I;",
    "refill(own, U, n);", "u1 += total(n & 1 ? own : fixed, n);", "u2 += total(n & 1 ? in + I : own, n);",
    "own[U % 24] = U;", "((u8*)own)[U % 96] = U;", "out[id] += U;", "out[PART + 8191 - id] = U;", "((u8*)(out + 2 * PART))[id] = U;",
    "((u16*)(out + 3 * PART))[2 * id] = U;", "((uint4*)(out + 4 * PART))[id * one] = uint4(U, u0, u1, U);",
    "((u64*)(out + 5 * PART))[id] = W;", "atomicAdd(out + 6 * PART + I, U);", "atomicMax(out + 6 * PART + 20000 + (U & 7), U);",
];
/// Their results depend on which lanes get there together, which both tiers must agree on.
const ACROSS_LANES: &[&str] = &[
    "u0 += __shfl_xor(U, 1 + K % 63);", "u1 ^= __shfl_up(U, K % 20, 32);", "u2 += __shfl(U, U);", "w0 += __ballot(C);",
    "u3 += __builtin_amdgcn_readfirstlane(U);",
];
/// `B` is a block of statements that some threads run, and `A` one that all of them run.
const NESTED: &[&str] = &[
    "if (C) { B }", "if (C) { B } else { B }", "for (u32 k = 0, end = U & 3; k < end; k++) { B u1 += k; }",
    "for (u32 k = 0; k < n / 10; k++) { B if (C) break; B }", "for (u32 k = t; k < 300; k += size + 90) { B u0 += in[k]; }",
    "{ const u32* q = in + id; for (u32 k = 0; k < n / 12; k++, q += size) { u2 += *q; if (C) continue; B } }",
    "for (u32 k = 0; k < n; k++) u3 = 3 * u3 + in[t % 64 * 256 * one + k + K % 9];",
    "switch (U & 3) { case 0: B break; case 1: B case 2: B }",
];
const TOGETHER: &[&str] = &[
    "{ u32 x = U; __syncthreads(); fixed[size - 1 - t] = x; __syncthreads(); }",
    "{ u32 x = U, at = S; __syncthreads(); if (x & 2) atomicAdd(fixed + at, x); __syncthreads(); }",
    "dynamic[t] = U; __syncthreads(); u0 += dynamic[S]; __syncthreads();", "for (u32 k = 0; k < n / 18; k++) { A }",
    "if (block & 2) { A }", "u2 += __syncthreads_count(C);",
];
const PRELUDE: &str = "
struct Three { u32 x, y, z; };
__device__ u32 sum(Three a) { return a.x + 2 * a.y + 3 * a.z; }
__device__ u32 sum(uint4 a) { return a.x + 2 * a.y + 3 * a.z + 4 * a.w; }
__device__ u32 unaligned(const u8* bytes) { u32 word; __builtin_memcpy(&word, bytes, 4); return word; }
";

pub fn program(seeds: std::ops::Range<u64>) -> String {
    let header = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/random.h");
    let (mut kernels, mut launches) = (String::new(), String::new());
    for seed in seeds {
        let mut writer = Writer(Rng::with_seed(seed));
        let body = writer.expand("A A A", 3);
        let (block, shared_bytes) = (writer.pick(&BLOCKS), if body.contains("dynamic") { 4096 } else { 0 });
        kernels += &format!("BEGIN(seed_{seed})\n{body}\nEND\n");
        launches += &format!("  run(\"seed_{seed}\", seed_{seed}, dim3({block}), {shared_bytes});\n");
    }
    format!("#include \"{header}\"\n{PRELUDE}{kernels}int main() {{\n{launches}}}\n")
}

struct Writer(Rng);

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.usize(..choices.len())]
    }

    fn expand(&mut self, template: &str, depth: u32) -> String {
        let is_boundary = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let pieces = template.split_inclusive(is_boundary).map(|piece| piece.split_at(piece.trim_end_matches(is_boundary).len()));
        pieces.map(|(word, rest)| self.replace(word, depth) + rest).collect()
    }

    fn replace(&mut self, word: &str, depth: u32) -> String {
        let (is_leaf, deeper) = (depth == 0 || self.0.u8(..4) == 0, depth.saturating_sub(1));
        let choices = match word {
            "K" => return format!("{}u", [self.0.u32(..70), 1 << self.0.u32(..32), self.0.u32(..)][self.0.usize(..5).saturating_sub(2)]),
            "A" | "B" => return (0..self.0.usize(1..4)).map(|_| self.statement(word == "A", depth) + "\n").collect(),
            "U" if is_leaf => WORD_LEAVES,
            "W" if is_leaf => &["w0", "w1", "u64(id)", "u64(K)"],
            "F" if is_leaf => &["f0", "f1", "1.5f", "-0.f", "1e-40f"],
            "D" if is_leaf => &["d0", "0.1"],
            "C" if depth == 0 => &CONDITIONS[2..7],
            "U" => WORDS,
            "W" => DOUBLE_WORDS,
            "F" => FLOATS,
            "D" => DOUBLES,
            "C" => CONDITIONS,
            "I" => INDICES,
            "S" => SHARED_INDICES,
            _ => return word.into(),
        };
        let template = self.pick(choices);
        self.expand(template, deeper)
    }

    fn statement(&mut self, is_for_all: bool, depth: u32) -> String {
        let (choices, depth) = match self.0.u8(..10) {
            0..3 if depth > 0 => (NESTED, depth - 1),
            3..5 if depth > 0 && is_for_all => (TOGETHER, depth - 1),
            5 => (ACROSS_LANES, 1),
            _ => (STATEMENTS, 2),
        };
        let template = self.pick(choices);
        self.expand(template, depth)
    }
}
