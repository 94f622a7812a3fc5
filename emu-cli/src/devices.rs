//! `hipemu devices`.

use std::io::{self, Write};

use anyhow::Result;
use emu_core::{DeviceModel, MODELS};

// For a command that has none of the other options.
#[derive(clap::Args)]
pub struct Chosen {
    /// A GPU to emulate. Repeat it for several [default: one that the program has code for]
    #[arg(long = "device", env = "HIPEMU_DEVICES", value_name = "NAME", value_delimiter = ',')]
    pub devices: Vec<DeviceModel>,
}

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
