//! The structs and constants of AMD's headers, under their C names. A test holds each of them against the headers.

#![allow(non_camel_case_types, non_snake_case)]

#[macro_use]
mod declare;

mod array_structs;
mod attributes;
mod constants;
mod enums;
mod graph_enums;
mod graph_structs;
mod hip_7_constants;
mod hip_7_enums;
mod hip_7_structs;
mod image_enums;
mod launch_structs;
mod memory_enums;
mod memory_structs;
mod properties;
mod status;
mod structs;
mod texture_structs;

pub use array_structs::*;
pub use attributes::*;
pub use constants::*;
pub use enums::*;
pub use graph_enums::*;
pub use graph_structs::*;
pub use hip_7_constants::*;
pub use hip_7_enums::*;
pub use hip_7_structs::*;
pub use image_enums::*;
pub use launch_structs::*;
pub use memory_enums::*;
pub use memory_structs::*;
pub use properties::*;
pub use status::*;
pub use structs::*;
pub use texture_structs::*;

#[cfg(test)]
mod tests {
    use super::*;

    /// The conditional makes the compiler take even a cast pointer as a constant.
    const PRELUDE: &str = "
        #include <cstddef>
        #include <hip/hip_runtime_api.h>
        #include <hip/hip_deprecated.h>
        #define FOLDED(fact) (__builtin_constant_p(size_t(fact)) ? size_t(fact) : size_t(fact))
        int main() {}
    ";

    #[test]
    fn declarations_agree_with_the_headers() {
        let files = [
            array_structs::facts,
            attributes::facts,
            constants::facts,
            enums::facts,
            graph_enums::facts,
            graph_structs::facts,
            image_enums::facts,
            launch_structs::facts,
            memory_enums::facts,
            memory_structs::facts,
            properties::facts,
            status::facts,
            structs::facts,
            texture_structs::facts,
        ];
        compile(files.iter().flat_map(|list| list()), None);
        // The toolchain's headers are those of HIP 6.
        if let Ok(folder) = std::env::var("HIP_7_INCLUDE") {
            let files = [hip_7_constants::facts(), hip_7_enums::facts(), hip_7_structs::facts()];
            compile(files.concat(), Some(format!("-I{folder}")));
        }
    }

    /// Fails with the compiler's message, which gives both values.
    fn compile(claims: impl IntoIterator<Item = (&'static str, usize)>, flags: Option<String>) {
        let mut source = String::from(PRELUDE);
        for (fact, ours) in claims {
            source += &format!("static_assert(FOLDED({fact}) == {ours}u);\n");
        }
        emu_testkit::Hip::text(source).flag("--cuda-host-only").flags(flags).program();
    }
}
