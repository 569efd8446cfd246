//! `lampion devices`.

use lampion::DeviceInfo;
use serde_json::json;

use crate::console;

const EXAMPLES: &str = "\
Examples:
  lampion devices
  lampion devices --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> String {
    let devices = lampion::devices();
    if arguments.json {
        return console::json(&devices.iter().map(to_json).collect());
    }
    console::fields(&devices.iter().map(|info| (info.device.name(), describe(info))).collect::<Vec<_>>())
}

fn describe(DeviceInfo { name, details, refusal, .. }: &DeviceInfo) -> String {
    let refusal = refusal.as_ref().map(|cause| format!("; cannot be used: {cause}"));
    format!("{name}: {details}{}", refusal.unwrap_or_default())
}

fn to_json(info: &DeviceInfo) -> serde_json::Value {
    json!({ "device": info.device.name(), "name": info.name, "details": info.details, "refusal": info.refusal })
}
