//! Closures that replace the kernels of a C++ program.
//!
//! A library of them ([`guest`], [`argument`]) and the runtime that loads it ([`library`], [`kernel`]) may come from
//! different compilers, and meet only at the C structs of [`table`].

mod argument;
mod guest;
mod kernel;
mod library;
mod names;
mod table;

pub use argument::{DeviceMemory, Pointer};
pub use kernel::{Parameter, StandIn};
pub use library::{StandInError, StandIns};

/// What [`stand_ins!`](crate::stand_ins) expands to.
pub mod macro_support {
    pub use super::argument::Argument;
    pub use super::table::{Call, Entry, Table};
    pub use crate::execute::Form;
}

/// Declares the closures of a `cdylib` that replace a C++ program's kernels under `hipemu run --kernels LIBRARY`.
///
/// Each has a kernel's name: mangled, demangled, or demangled without return type and parameters. `per_thread` and
/// `per_block` closures receive a [`Thread`](crate::Thread) or a [`&Block`](crate::Block), and then the kernel's
/// arguments:
///
/// | C++ | Rust |
/// |---|---|
/// | a number, an enum or `bool` | the number of that size, or `bool` |
/// | a struct | a `repr(C)` struct that derives [`bytemuck::AnyBitPattern`] |
/// | `T*`, `const T*` | [`&[Atomic<T>]`](crate::Atomic), up to the end of the allocation; empty if null |
/// | a pointer in a struct or an array | [`Pointer<T>`] |
/// | | [`DeviceMemory`], which follows a `Pointer` |
///
/// ```
/// use emu_kernels::Atomic;
///
/// emu_kernels::stand_ins! {
///     "blas::saxpy" => per_thread |thread, n: u32, a: f32, x: &[Atomic<f32>], y: &[Atomic<f32>]| {
///         let i = thread.index();
///         if i < n as usize {
///             y[i].set(a * x[i].get() + y[i].get());
///         }
///     },
///     "sum<int>" => per_block |block, input: &[Atomic<i32>], total: &[Atomic<i32>]| {
///         let mut sum = 0;
///         block.threads(|thread| sum += input[thread.index()].get());
///         total[0].fetch_add(sum);
///     },
/// }
/// ```
#[macro_export]
macro_rules! stand_ins {
    (@form per_thread) => { $crate::macro_support::Form::PerThread };
    (@form per_block) => { $crate::macro_support::Form::PerBlock };
    ($($name:literal => $form:ident |$caller:pat_param $(, $argument:tt: $type:ty)* $(,)?| $body:expr),* $(,)?) => {
        /// The kernels of this library, as hipemu looks for them.
        #[unsafe(no_mangle)]
        pub static HIPEMU_KERNEL_TABLE: $crate::macro_support::Table = $crate::macro_support::Table::new(const {
            &[$({
                extern "C" fn __hipemu_run(call: &$crate::macro_support::Call) {
                    call.serve(|_arguments| {
                        $(let $argument: $type = _arguments.read()?;)*
                        call.$form(move |$caller| $body)
                    });
                }
                $crate::macro_support::Entry::new(
                    $name,
                    $crate::stand_ins!(@form $form),
                    const { &[$(<$type as $crate::macro_support::Argument<_>>::LAYOUT),*] },
                    __hipemu_run,
                )
            }),*]
        });
    };
}
