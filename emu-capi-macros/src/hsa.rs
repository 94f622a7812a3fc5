//! The wrappers of the HSA layer, which need only a panic guard.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, ItemFn, ReturnType};

const ORDERS: [&str; 7] = ["_relaxed", "_scacquire", "_screlease", "_scacq_screl", "_acquire", "_release", "_acq_rel"];

pub fn expand(function: ItemFn, names: &[String], is_in_every_order: bool) -> TokenStream {
    let body = &function.sig.ident;
    let kinds = function
        .sig
        .inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(input) = input { Some(&input.ty) } else { None });
    let (arguments, kinds): (Vec<_>, Vec<_>) =
        kinds.enumerate().map(|(index, kind)| (format_ident!("a{index}"), kind)).unzip();
    let has_status =
        matches!(&function.sig.output, ReturnType::Type(_, kind) if kind.to_token_stream().to_string() == "Result");
    let suffixes = if is_in_every_order { &ORDERS[..] } else { &[""] };
    let wrappers =
        names.iter().flat_map(|name| suffixes.iter().map(move |suffix| format!("{name}{suffix}"))).map(|symbol| {
            let (returned, call) = match has_status {
                true => {
                    (quote!(crate::boundary::Status), quote!(crate::boundary::for_status(|| #body(#(#arguments),*))))
                }
                false => (quote!(u64), quote!(crate::boundary::for_value(#symbol, || #body(#(#arguments),*)) as u64)),
            };
            quote! {
                const _: () = {
                    #[unsafe(export_name = #symbol)]
                    extern "C" fn export(#(#arguments: #kinds),*) -> #returned {
                        #call
                    }
                };
            }
        });
    quote! {
        #[allow(clippy::too_many_arguments)]
        #function
        #(#wrappers)*
    }
}
