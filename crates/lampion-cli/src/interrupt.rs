//! SIGINT and SIGTERM, which stop a render after its pass instead of ending the process.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::console;

const POLL: Duration = Duration::from_millis(50);
/// Tools such as `timeout` send each signal twice, so one that follows this soon does not insist.
const GRACE: Duration = Duration::from_secs(1);

/// The last signal's number, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// Whether a signal ends the process, as it does by default.
static FATAL: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));

/// While it lives, there is work to save, and a first signal is only noted.
pub struct Shield(());

impl Shield {
    pub fn raise() -> Result<Self> {
        static INSTALLED: OnceLock<std::io::Result<()>> = OnceLock::new();
        FATAL.store(false, SeqCst);
        INSTALLED.get_or_init(install).as_ref().map_err(|cause| anyhow!("signals cannot be handled: {cause}"))?;
        Ok(Self(()))
    }
}

impl Drop for Shield {
    fn drop(&mut self) {
        if signal().is_none() {
            FATAL.store(true, SeqCst);
        }
    }
}

/// The number of the signal that has asked to stop, if any has.
pub fn signal() -> Option<u8> {
    Some(RECEIVED.load(SeqCst) as u8).filter(|&number| number != 0)
}

fn install() -> std::io::Result<()> {
    for number in [SIGINT, SIGTERM] {
        flag::register_conditional_default(number, FATAL.clone())?;
        flag::register_usize(number, RECEIVED.clone(), number as usize)?;
    }
    let watch = || {
        while signal().is_none() {
            thread::sleep(POLL);
        }
        thread::sleep(GRACE);
        FATAL.store(true, SeqCst);
        console::tell("stopping after this pass; interrupt again to quit at once, back to the last checkpoint");
    };
    thread::Builder::new().spawn(watch).map(drop)
}
