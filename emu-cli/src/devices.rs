//! `hipemu devices`.

use std::io::{self, Write};

use anyhow::Result;
use emu_core::MODELS;

pub fn print() -> Result<()> {
    let mut table = row(["NAME", "TARGET", "CUS", "MEMORY", "PRODUCT"]);
    for model in MODELS {
        let (units, memory) = (model.compute_units.to_string(), format!("{}G", model.memory_bytes >> 30));
        table += &row([model.name, model.processor(), &units, &memory, model.product]);
    }
    Ok(io::stdout().write_all(table.as_bytes())?)
}

fn row([name, target, units, memory, product]: [&str; 5]) -> String {
    format!("{name:<10} {target:<8} {units:>4} {memory:>7}  {product}\n")
}
