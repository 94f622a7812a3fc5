//! Macros that declare C types. Each also writes `facts`: C++ expressions, and the values that we take them to have.

/// C passes any integer for an enum, so each is a number with named values.
macro_rules! c_enums {
    ($($(#[$doc:meta])* $kind:ident { $($name:ident = $value:literal,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Default, PartialEq, Eq, bytemuck::Zeroable)]
            #[repr(transparent)]
            pub struct $kind(pub i32);

            $(pub const $name: $kind = $kind($value);)*

            impl $kind {
                pub fn name(self) -> Option<&'static std::ffi::CStr> {
                    let name = match self {
                        $($name => concat!(stringify!($name), "\0"),)*
                        _ => return None,
                    };
                    std::ffi::CStr::from_bytes_with_nul(name.as_bytes()).ok()
                }
            }

            impl std::fmt::Debug for $kind {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    match self.name() {
                        Some(name) => f.write_str(&name.to_string_lossy()),
                        None => self.0.fmt(f),
                    }
                }
            }
        )*

        #[cfg(test)]
        pub(super) fn facts() -> Vec<(&'static str, usize)> {
            vec![$($((stringify!($name), $value),)*)*]
        }
    };
}

macro_rules! c_constants {
    ($($kind:ident { $($name:ident = $value:literal,)* })*) => {
        $($(pub const $name: $kind = c_constants!(@make $kind $value);)*)*

        #[cfg(test)]
        pub(super) fn facts() -> Vec<(&'static str, usize)> {
            vec![$($((stringify!($name), $value),)*)*]
        }
    };
    (@make u32 $value:literal) => { $value };
    (@make u64 $value:literal) => { $value };
    (@make $wrapper:ident $value:literal) => { $wrapper($value) };
}

macro_rules! c_structs {
    ($($(#[$attribute:meta])* $kind:ident { $($field:ident $(as $c_name:ident)?: $type:ty,)* })*) => {
        $(
            $(#[$attribute])*
            #[derive(Clone, Copy, bytemuck::Zeroable)]
            #[repr(C)]
            pub struct $kind {
                $(pub $field: $type,)*
            }
        )*

        #[cfg(test)]
        pub(super) fn facts() -> Vec<(&'static str, usize)> {
            vec![$(
                (concat!("sizeof(", stringify!($kind), ")"), size_of::<$kind>()),
                $(
                    (
                        concat!("offsetof(", stringify!($kind), ", ", c_structs!(@name $($c_name)? $field), ")"),
                        std::mem::offset_of!($kind, $field),
                    ),
                    (
                        concat!("sizeof(", stringify!($kind), "::", c_structs!(@name $($c_name)? $field), ")"),
                        size_of::<$type>(),
                    ),
                )*
            )*]
        }
    };
    (@name $first:ident $($rust_name:ident)?) => { stringify!($first) };
}
