//! The attributes that turn safe Rust functions into entry points of the library.
//!
//! They only write the glue: what happens around each call is ordinary code, in `emu-capi`'s `boundary::entry`.

mod hsa;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, FnArg, Ident, ItemFn, LitStr, Pat, Result, ReturnType, Type, parse_macro_input};

/// Exports a function under its own name, with logging, a `tracing` span and a panic guard.
///
/// The function stays an ordinary one for Rust callers. If it returns `Result<()>`, C sees a `hipError_t`, which also
/// becomes the thread's last error. Any other value is returned as it is.
///
/// | Written | Meaning |
/// |---|---|
/// | `#[hip_api(alias = "name")]` | Exports it under another name too. Repeatable |
/// | `#[hip_api(per_thread_twin)]` | Exports `name_spt` too, where a null `stream` means the per-thread stream |
/// | `#[hip_api(needs_no_device)]` | Runs even if no device is visible, and does not start the runtime |
/// | `#[implicit] stream: StreamHandle` | C passes no such argument: it is the null stream |
#[proc_macro_attribute]
pub fn hip_api(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let function = parse_macro_input!(item as ItemFn);
    let name = function.sig.ident.to_string();
    let mut exports = vec![Export { symbol: name.clone(), is_per_thread: false }];
    let mut needs_device = true;
    let parser = syn::meta::parser(|option| {
        if option.path.is_ident("needs_no_device") {
            needs_device = false;
            return Ok(());
        }
        exports.push(if option.path.is_ident("alias") {
            Export { symbol: option.value()?.parse::<LitStr>()?.value(), is_per_thread: false }
        } else if option.path.is_ident("per_thread_twin") {
            Export { symbol: format!("{name}_spt"), is_per_thread: true }
        } else {
            return Err(option.error("expected `alias`, `per_thread_twin` or `needs_no_device`"));
        });
        Ok(())
    });
    parse_macro_input!(options with parser);
    expand(function, &exports, needs_device).unwrap_or_else(Error::into_compile_error).into()
}

/// Exports a function of the HSA layer. C sees a status if it returns a bare `Result`, and else the integer in that.
///
/// `alias = "name"` exports it under another name too, and `in_every_order` with the suffix of each memory order.
#[proc_macro_attribute]
pub fn hsa_api(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let function = parse_macro_input!(item as ItemFn);
    let (mut names, mut is_in_every_order) = (vec![function.sig.ident.to_string()], false);
    let parser = syn::meta::parser(|option| {
        if option.path.is_ident("in_every_order") {
            is_in_every_order = true;
        } else if option.path.is_ident("alias") {
            names.push(option.value()?.parse::<LitStr>()?.value());
        } else {
            return Err(option.error("expected `alias` or `in_every_order`"));
        }
        Ok(())
    });
    parse_macro_input!(options with parser);
    hsa::expand(function, &names, is_in_every_order).into()
}

struct Export {
    symbol: String,
    is_per_thread: bool,
}

struct Parameter {
    name: Ident,
    kind: Type,
    is_implicit: bool,
}

fn expand(mut function: ItemFn, exports: &[Export], needs_device: bool) -> Result<TokenStream> {
    let parameters: Vec<_> = function.sig.inputs.iter_mut().map(Parameter::take_from).collect::<Result<_>>()?;
    if exports.iter().any(|export| export.is_per_thread) && !parameters.iter().any(Parameter::is_stream) {
        return Err(Error::new_spanned(&function.sig, "a per-thread twin needs a parameter named `stream`"));
    }
    let wrappers = exports.iter().map(|export| wrapper(&function, &parameters, export, needs_device));
    Ok(quote! {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        #function
        #(#wrappers)*
    })
}

fn wrapper(function: &ItemFn, parameters: &[Parameter], export: &Export, needs_device: bool) -> TokenStream {
    let (body, symbol) = (&function.sig.ident, &export.symbol);
    let explicit = || parameters.iter().filter(|parameter| !parameter.is_implicit);
    let declarations = explicit().map(|Parameter { name, kind, .. }| quote!(#name: #kind));
    let arguments = parameters.iter().map(|parameter| parameter.argument(export));
    let format = explicit().map(Parameter::placeholder).collect::<Vec<_>>().join(", ");
    let (names, kinds): (Vec<_>, Vec<_>) = explicit().map(|parameter| (&parameter.name, &parameter.kind)).unzip();
    let outputs = explicit().filter(|parameter| is_named(&parameter.kind, "Out")).map(|Parameter { name, .. }| {
        let label = name.to_string();
        quote!((#label, &#name))
    });
    let (enter, returned) = match &function.sig.output {
        ReturnType::Type(_, kind) if is_named(kind, "Result") => (quote!(for_status), quote!(-> crate::abi::Status)),
        other => (quote!(for_value), other.to_token_stream()),
    };
    quote! {
        const _: () = {
            #[unsafe(export_name = #symbol)]
            extern "C" fn export(#(#declarations),*) #returned {
                let inputs = || format!(#format, #(#names),*);
                // SAFETY: it is given AMD's function of the same name.
                let forward = |theirs| unsafe {
                    std::mem::transmute::<crate::boundary::pointer::Address, extern "C" fn(#(#kinds),*) #returned>(theirs)(#(#names),*)
                };
                crate::boundary::entry::Call {
                    name: #symbol,
                    needs_device: #needs_device,
                    span: ::tracing::trace_span!(#symbol, arguments = inputs()),
                    inputs: &inputs,
                    outputs: &[#(#outputs),*],
                }
                .#enter(|| #body(#(#arguments),*), &forward)
            }
        };
    }
}

impl Parameter {
    /// Describes a parameter, and removes its `#[implicit]`, which the compiler does not know.
    fn take_from(input: &mut FnArg) -> Result<Self> {
        if let FnArg::Typed(input) = input
            && let Pat::Ident(pattern) = &*input.pat
        {
            let marks = input.attrs.extract_if(.., |attribute| attribute.path().is_ident("implicit")).count();
            return Ok(Self { name: pattern.ident.clone(), kind: (*input.ty).clone(), is_implicit: marks > 0 });
        }
        Err(Error::new_spanned(input, "each parameter needs a plain name, for the log"))
    }

    fn is_stream(&self) -> bool {
        self.name == "stream"
    }

    fn argument(&self, export: &Export) -> TokenStream {
        let Self { name, kind, is_implicit } = self;
        let value = if *is_implicit { quote!(<#kind>::default()) } else { quote!(#name) };
        if export.is_per_thread && self.is_stream() { quote!(#value.or_per_thread()) } else { value }
    }

    /// Its part of the format string that logs the call.
    fn placeholder(&self) -> String {
        let name = self.name.to_string();
        let label = name.trim_start_matches('_');
        let style = if label == "flags" && !is_named(&self.kind, "Out") { "#x" } else { "?" };
        format!("{label}={{:{style}}}")
    }
}

fn is_named(kind: &Type, name: &str) -> bool {
    matches!(kind, Type::Path(kind) if kind.path.segments.last().is_some_and(|last| last.ident == name))
}
