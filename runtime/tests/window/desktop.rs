//! An X server of the test's own, with the viewer on it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

pub type Picture = image::RgbImage;

const PATIENCE: Duration = Duration::from_secs(90);

/// Ends with the test, however that ends.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Desktop {
    display: String,
    /// What the viewer prints, on both streams.
    lines: Receiver<String>,
    _processes: [Process; 2],
}

impl Desktop {
    pub fn showing(pack: &Path, flags: &[&str]) -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args([
            "-displayfd",
            "1",
            "-screen",
            "0",
            "800x480x24",
            "-nolisten",
            "tcp",
            "-noreset",
        ]);
        let mut server = Process(xvfb.stdout(Stdio::piped()).spawn().expect("Xvfb is installed"));
        let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next();
        let display = format!(":{}", number.unwrap().unwrap());

        let (reader, writer) = std::io::pipe().unwrap();
        let mut viewer = Command::new(env!("CARGO_BIN_EXE_nanomesh-view"));
        viewer.arg(pack).args(flags).env("DISPLAY", &display).env_remove("WAYLAND_DISPLAY");
        let viewer =
            Process(viewer.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(reader)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { display, lines, _processes: [viewer, server] }
    }

    fn run(&self, program: &str, words: &str) -> Vec<u8> {
        let output =
            Command::new(program).args(words.split(' ')).env("DISPLAY", &self.display).output();
        let output = output.unwrap_or_else(|error| panic!("{program}: {error}"));
        assert!(
            output.status.success(),
            "{program} {words}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }

    /// Runs a chain of xdotool's commands. With no window manager, the focus is ours to give.
    pub fn act(&self, commands: &str) {
        self.run("xdotool", "search --name nanomesh windowfocus");
        self.run("xdotool", commands);
    }

    /// Clicks at a pixel, and returns what the viewer says is there. By then it has seen all
    /// earlier input, however slowly it draws.
    pub fn click(&self, [x, y]: [u32; 2]) -> String {
        self.act(&format!("mousemove {x} {y} sleep 0.7 click 1"));
        self.await_line("picked")
    }

    /// Drags to the right until the window `shows` what is `wanted`.
    #[track_caller]
    pub fn drag(
        &self,
        from: [u32; 2],
        pixels: u32,
        wanted: &str,
        shows: impl Fn(&Picture) -> bool,
    ) {
        self.click(from);
        // The first step only tells a drag from a click.
        self.act(&format!(
            "mousedown 1 mousemove_relative 10 0 sleep 0.2 mousemove_relative {pixels} 0"
        ));
        self.await_picture(wanted, shows);
        self.act("mouseup 1");
    }

    /// The next line that contains `words`.
    #[track_caller]
    pub fn await_line(&self, words: &str) -> String {
        let lines = std::iter::from_fn(|| self.lines.recv_timeout(PATIENCE).ok());
        let found = lines.inspect(|line| println!("{line}")).find(|line| line.contains(words));
        found.unwrap_or_else(|| panic!("the viewer never printed {words:?}"))
    }

    /// The first screenshot that `shows` what is `wanted`.
    #[track_caller]
    pub fn await_picture(&self, wanted: &str, shows: impl Fn(&Picture) -> bool) -> Picture {
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            let png = self.run("import", "-silent -window root png24:-");
            let picture = image::load_from_memory(&png).unwrap().into_rgb8();
            if shows(&picture) {
                return picture;
            }
            thread::sleep(Duration::from_millis(200));
        }
        panic!(
            "the window never showed {wanted}; it printed {:?}",
            Vec::from_iter(self.lines.try_iter())
        );
    }
}
