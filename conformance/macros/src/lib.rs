//! The attribute that marks a conformance test.

use proc_macro::TokenStream;
use quote::quote;
use syn::{ItemFn, LitStr, parse_macro_input};

/// Like `#[test]`, but the test gets a process, and so a runtime, of its own.
///
/// - `#[hip_test(not_on_rocm = "REASON")]` is ignored on AMD's runtime, which does not keep the rule.
/// - `#[hip_test(emulator_lacks = "FEATURE")]` is ignored on the emulator.
#[proc_macro_attribute]
pub fn hip_test(arguments: TokenStream, function: TokenStream) -> TokenStream {
    let mut ignore = None;
    let parser = syn::meta::parser(|argument| {
        let text = argument.value()?.parse::<LitStr>()?.value();
        let (condition, reason) = if argument.path.is_ident("not_on_rocm") {
            (quote!(feature = "rocm"), text)
        } else if argument.path.is_ident("emulator_lacks") {
            (quote!(not(feature = "rocm")), format!("the emulator lacks {text}"))
        } else {
            return Err(argument.error("expected `not_on_rocm` or `emulator_lacks`"));
        };
        ignore = Some(quote!(#[cfg_attr(#condition, ignore = #reason)]));
        Ok(())
    });
    parse_macro_input!(arguments with parser);
    let ItemFn { attrs, sig, block, .. } = parse_macro_input!(function);
    let name = sig.ident.to_string();
    quote! {
        #[test]
        #ignore
        #(#attrs)*
        #sig {
            conformance::run_isolated(concat!(module_path!(), "::", #name), || #block)
        }
    }
    .into()
}
