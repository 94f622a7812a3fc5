//! The attribute that marks a conformance test.

use proc_macro::TokenStream;
use quote::quote;
use syn::{ItemFn, parse::Nothing, parse_macro_input};

/// Like `#[test]`, but the test gets a process, and so a runtime, of its own.
#[proc_macro_attribute]
pub fn hip_test(arguments: TokenStream, function: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as Nothing);
    let ItemFn { attrs, sig, block, .. } = parse_macro_input!(function);
    let name = sig.ident.to_string();
    quote! {
        #[test]
        #(#attrs)*
        #sig {
            conformance::run_isolated(concat!(module_path!(), "::", #name), || #block)
        }
    }
    .into()
}
