//! The names by which a stand-in can mean a kernel.

use cpp_demangle::{DemangleOptions, Symbol};

/// Every name of a kernel, the most specific first.
pub(super) fn spellings(mangled: &str) -> Vec<String> {
    let full = DemangleOptions::new();
    let forms = [full, full.no_return_type(), full.no_return_type().no_params()];
    // Without its prefix a plain C name, such as `f`, would be taken for the mangling of a type.
    let symbol = mangled.starts_with("_Z").then(|| Symbol::new(mangled).ok()).flatten();
    let demangled = forms.iter().filter_map(|form| symbol.as_ref()?.demangle_with_options(form).ok());
    [mangled.to_owned()].into_iter().chain(demangled).collect()
}

/// Demanglers and people disagree about spaces, as in `pair<int, float *>`.
pub(super) fn are_same(a: &str, b: &str) -> bool {
    a.split_whitespace().flat_map(str::chars).eq(b.split_whitespace().flat_map(str::chars))
}
