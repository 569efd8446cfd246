//! Signals, kills and full disks lose nothing but the time since the last checkpoint.

use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use lampion::kernel::random::mix_bits;
use lampion::{Capture, Identity};

use crate::captures::assert_same_picture;
use crate::errors::assert_refused;
use crate::sandbox::{Sandbox, assert_mentions};

const SMALL: &str = "render builtin:cornell --size 32x24 --depth 1 --device cpu --threads 1";
/// Never finishes, and takes a checkpoint after almost every sample.
const ENDLESS: &str = "--spp 10000000 --checkpoint 0.001";

fn samples(sandbox: &Sandbox, capture: &str) -> u32 {
    let path = sandbox.path(capture);
    if path.exists() { Identity::read(path).unwrap().unwrap().sample_ranges.count() } else { 0 }
}

/// Starts a render, and returns once it has added to `capture`.
fn start(sandbox: &Sandbox, flags: &str, capture: &str) -> Child {
    let before = samples(sandbox, capture);
    let mut child = sandbox.command(&format!("{SMALL} {ENDLESS} {flags}")).stderr(Stdio::piped()).spawn().unwrap();
    while samples(sandbox, capture) == before {
        assert!(child.try_wait().unwrap().is_none(), "{:?}", child.wait_with_output());
        sleep(Duration::from_millis(1));
    }
    child
}

/// Signals the render, and returns its exit status and what it said.
fn stop(child: Child, signal: &str) -> (Option<i32>, String) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_signal_writes_what_is_done_and_resume_finishes_it() {
    for (signal, status, output, capture) in
        [("INT", 130, "a.exr", "a.exr"), ("TERM", 143, "a.png", "a.png.checkpoint.exr")]
    {
        let sandbox = Sandbox::new();
        let (code, said) = stop(start(&sandbox, &format!("-o {output}"), capture), signal);
        let done = samples(&sandbox, capture);
        assert_eq!(code, Some(status), "{said}");
        assert_mentions(&said, &["unfinished", &format!(" {done} spp")]);
        sandbox.run(&format!("{SMALL} --spp {done} -o short-{output}"));
        assert!(sandbox.picture(output).compare(&sandbox.picture(&format!("short-{output}"))).unwrap().mape < 1e-4);

        assert_refused(&sandbox, 1, &format!("{SMALL} -o {output}"), &[capture, "unfinished"]);
        let report = sandbox.json(&format!("{SMALL} --spp {} -o {output} --resume", done + 3));
        assert!(report["resumed_samples"] == done && report["finished"] == true);
        assert!(!sandbox.path("a.png.checkpoint.exr").exists());
    }
}

#[test]
fn an_interrupted_frame_is_continued_and_force_starts_over() {
    let sandbox = Sandbox::new();
    stop(start(&sandbox, "-o #.exr --frames 1-2", "1.exr"), "INT");
    assert!(!sandbox.path("2.exr").exists());
    let done = samples(&sandbox, "1.exr");
    sandbox.write("copy.exr", sandbox.read("1.exr"));
    let report = sandbox.json(&format!("{SMALL} --spp {} -o #.exr --frames 1-2", done + 1));
    assert!(report[0]["resumed_samples"] == done && report[1]["resumed_samples"] == 0, "{report}");
    assert_eq!(sandbox.json(&format!("{SMALL} --spp 1 -o copy.exr --force"))["samples"], 1);
}

#[test]
fn fifty_kills_break_no_file_and_change_no_pixel() {
    let sandbox = Sandbox::new();
    let files = sandbox.file_count();
    for round in 0..50 {
        let mut child = start(&sandbox, "-o a.exr -o a.png --resume", "a.exr");
        sleep(Duration::from_micros((mix_bits(round) % 20_000).into()));
        let seen = samples(&sandbox, "a.exr");
        child.kill().unwrap();
        child.wait().unwrap();
        for path in ["a.exr", "a.png"].map(|name| sandbox.path(name)).iter().filter(|path| path.exists()) {
            assert_eq!(Capture::read(path).unwrap().size(), [32, 24]);
        }
        assert!(samples(&sandbox, "a.exr") >= seen);
    }
    let total = samples(&sandbox, "a.exr") + 1;
    sandbox.run(&format!("{SMALL} --spp {total} -o a.exr -o a.png --resume"));
    assert_eq!(sandbox.file_count(), files + 2, "temporary files are left");
    sandbox.run(&format!("{SMALL} --spp {total} -o whole.exr"));
    assert_same_picture(&sandbox, "a.exr", "whole.exr");
}

#[test]
fn a_full_disk_is_an_error_that_keeps_the_last_checkpoint() {
    let sandbox = Sandbox::new();
    stop(start(&sandbox, "-o a.exr", "a.exr"), "TERM");
    let (checkpoint, files) = (sandbox.read("a.exr"), sandbox.file_count());
    // A limit on the size of files makes writes fail halfway, as a full disk does.
    let script = format!("trap '' XFSZ; ulimit -f 16; exec \"$0\" {SMALL} {ENDLESS} -o a.exr --resume");
    let mut command = Command::new("sh");
    let output = command.args(["-c", &script, env!("CARGO_BIN_EXE_lampion")]).current_dir(sandbox.path("")).output();
    let output = output.unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["error: a.exr: cannot be written", "last checkpoint"]);
    assert!(sandbox.read("a.exr") == checkpoint && sandbox.file_count() == files);
}
