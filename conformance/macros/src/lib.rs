//! The attribute that marks a conformance test.

use proc_macro::TokenStream;
use quote::quote;
use syn::{ItemFn, LitStr, parse_macro_input};

/// Like `#[test]`, but the test gets a process, and so a runtime, of its own.
///
/// `#[hip_test(not_on_rocm = "REASON")]` is ignored on AMD's runtime, which does not keep the rule.
#[proc_macro_attribute]
pub fn hip_test(arguments: TokenStream, function: TokenStream) -> TokenStream {
    let mut ignore = None;
    let parser = syn::meta::parser(|argument| {
        if !argument.path.is_ident("not_on_rocm") {
            return Err(argument.error("expected `not_on_rocm`"));
        }
        let reason = argument.value()?.parse::<LitStr>()?;
        ignore = Some(quote!(#[cfg_attr(feature = "rocm", ignore = #reason)]));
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
