//! An X server of the test's own, with the viewer on it. The test stands in for the user, the
//! window manager and the file manager.

use std::{
    fmt::Debug,
    fs::{self, File},
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use image::RgbImage;
use tempfile::TempDir;
use x11rb::{
    connection::Connection,
    protocol::{Event, xproto::*},
    rust_connection::RustConnection,
    wrapper::ConnectionExt as _,
};

/// Only a failure waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Desktop {
    viewer: Process,
    x: RustConnection,
    display: String,
    window: Window,
    folder: TempDir,
    _server: Process,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // Asked, so that the X server removes its socket.
        if let Ok(None) = self.0.try_wait() {
            _ = Command::new("sh").arg("-c").arg(format!("kill {}", self.0.id())).status();
            _ = self.0.wait();
        }
    }
}

impl Desktop {
    /// Runs `specula view` in `folder`, with this many pixels to a point.
    pub fn start(folder: TempDir, arguments: &str, scale: u32) -> Self {
        let server = Command::new("Xvfb")
            .args("-displayfd 1 -nolisten tcp -noreset -screen 0 1024x768x24".split(' '))
            .stdout(Stdio::piped())
            .spawn();
        let mut server = Process(server.expect("Xvfb is not installed"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap();
        let display = format!(":{}", number.unwrap());
        let viewer = Command::new(env!("CARGO_BIN_EXE_specula"))
            .arg("view")
            .args(arguments.split(' '))
            .current_dir(&folder)
            .env("DISPLAY", &display)
            .env("WINIT_X11_SCALE_FACTOR", scale.to_string())
            .env("WGPU_VALIDATION", "1")
            .env("VK_KHRONOS_VALIDATION_DEBUG_ACTION", "VK_DBG_LAYER_ACTION_LOG_MSG")
            .env("VK_KHRONOS_VALIDATION_REPORT_FLAGS", "error,info")
            // naga gives local variables a layout. wgpu leaves this out of its own log too.
            .env("VK_KHRONOS_VALIDATION_MESSAGE_ID_FILTER", "VUID-StandaloneSpirv-None-10684")
            .env("VK_KHRONOS_VALIDATION_LOG_FILENAME", "validation.log")
            .stderr(File::create(folder.path().join("stderr.log")).unwrap())
            .spawn();
        let (viewer, x) = (Process(viewer.unwrap()), x11rb::connect(Some(&display)).unwrap().0);
        let root = x.setup().roots[0].root;
        let mut desktop = Self { viewer, x, display, window: root, folder, _server: server };
        desktop.window = desktop.until("the window opens", || {
            let windows = desktop.x.query_tree(root).unwrap().reply().unwrap().children;
            let state = |&it: &Window| {
                Some(desktop.x.get_window_attributes(it).ok()?.reply().ok()?.map_state)
            };
            windows.into_iter().find(|it| state(it) == Some(MapState::VIEWABLE)).ok_or("none")
        });
        desktop.xdotool("windowfocus --sync WINDOW");
        desktop
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(self.path("stderr.log")).unwrap()
    }

    /// `WINDOW` stands for the viewer's, which is at the screen's top left.
    pub fn xdotool(&self, commands: &str) {
        let commands = commands.replace("WINDOW", &self.window.to_string());
        let mut xdotool = Command::new("xdotool");
        let status = xdotool.args(commands.split(' ')).env("DISPLAY", &self.display).status();
        assert!(status.expect("xdotool is not installed").success(), "{commands}");
    }

    pub fn screenshot(&self) -> RgbImage {
        let size = self.x.get_geometry(self.window).unwrap().reply().unwrap();
        let image =
            self.x.get_image(ImageFormat::Z_PIXMAP, self.window, 0, 0, size.width, size.height, !0);
        let bgra = image.unwrap().reply().unwrap().data;
        let rgb = bgra.chunks(4).flat_map(|it| [it[2], it[1], it[0]]).collect();
        RgbImage::from_raw(size.width.into(), size.height.into(), rgb).unwrap()
    }

    /// Tries until `check` passes.
    #[track_caller]
    pub fn until<T, E: Debug>(&self, what: &str, mut check: impl FnMut() -> Result<T, E>) -> T {
        let start = Instant::now();
        loop {
            match check() {
                Ok(value) => return value,
                Err(_) if start.elapsed() < PATIENCE => sleep(Duration::from_millis(100)),
                Err(found) => {
                    let saved = Path::new(env!("CARGO_TARGET_TMPDIR")).join("window-failure.png");
                    self.screenshot().save(&saved).unwrap();
                    panic!("expected: {what}\nfound: {found:?}\nsee {saved:?}\n{}", self.stderr());
                }
            }
        }
    }

    /// Waits for half a second in which the viewer uses next to no processor time.
    #[track_caller]
    pub fn until_idle(&self) {
        let ticks = || -> u64 {
            let stat = fs::read_to_string(format!("/proc/{}/stat", self.viewer.0.id())).unwrap();
            stat.split(' ').skip(13).take(2).map(|it| it.parse::<u64>().unwrap()).sum()
        };
        self.until("the viewer rests", || {
            let before = ticks();
            sleep(Duration::from_millis(500));
            Some(ticks() - before).filter(|&used| used > 0).map_or(Ok(()), Err)
        });
    }

    pub fn set_minimised(&self, minimised: bool) {
        let state = Vec::from_iter(minimised.then(|| self.atom("_NET_WM_STATE_HIDDEN")));
        let (name, kind) = (self.atom("_NET_WM_STATE"), AtomEnum::ATOM);
        self.x.change_property32(PropMode::REPLACE, self.window, name, kind, &state).unwrap();
        self.x.sync().unwrap();
        self.xdotool(if minimised {
            "windowunmap --sync WINDOW"
        } else {
            "windowmap --sync WINDOW windowfocus WINDOW"
        });
    }

    /// Drags a file onto the window by the XDND protocol.
    pub fn drop_file(&self, name: &str) {
        let (source, root) = (self.x.generate_id().unwrap(), self.x.setup().roots[0].root);
        let (class, uris) = (WindowClass::INPUT_ONLY, self.atom("text/uri-list"));
        self.x
            .create_window(0, source, root, 0, 0, 1, 1, 0, class, 0, &Default::default())
            .unwrap();
        self.x.set_selection_owner(source, self.atom("XdndSelection"), 0u32).unwrap();
        self.send("XdndEnter", [source, 5 << 24, uris, 0, 0]);
        self.send("XdndPosition", [source, 0, 50 << 16 | 50, 0, self.atom("XdndActionCopy")]);
        let request = self.until("the viewer asks what is dragged", || {
            match self.x.poll_for_event().unwrap() {
                Some(Event::SelectionRequest(request)) => Ok(request),
                _ => Err("no request"),
            }
        });
        let SelectionRequestEvent { time, requestor, selection, target, property, .. } = request;
        let list = format!("file://{}\r\n", self.path(name).display()).replace(' ', "%20");
        self.x
            .change_property8(PropMode::REPLACE, requestor, property, uris, list.as_bytes())
            .unwrap();
        let (response_type, sequence) = (SELECTION_NOTIFY_EVENT, 0);
        let answer = SelectionNotifyEvent {
            response_type,
            sequence,
            time,
            requestor,
            selection,
            target,
            property,
        };
        self.x.send_event(false, requestor, EventMask::NO_EVENT, answer).unwrap();
        self.send("XdndDrop", [source, 0, 0, 0, 0]);
    }

    /// Presses the window's close button, and checks that all has gone well.
    pub fn close(mut self) {
        self.send("WM_PROTOCOLS", [self.atom("WM_DELETE_WINDOW"), 0, 0, 0, 0]);
        let stat = format!("/proc/{}/stat", self.viewer.0.id());
        self.until("the viewer ends", || {
            fs::read_to_string(&stat).unwrap().contains(") Z ").then_some(()).ok_or("it runs")
        });
        let (status, stderr) = (self.viewer.0.wait().unwrap(), self.stderr());
        assert!(status.success() && !stderr.contains("Validation"), "{status}\n{stderr}");
        let log = fs::read_to_string(self.path("validation.log"));
        let log = log.expect("Vulkan's validation layer is not installed");
        assert!(
            log.contains("Validation Layer Active") && !log.contains("Validation Error"),
            "{log}"
        );
    }

    fn send(&self, message: &str, data: [u32; 5]) {
        let event = ClientMessageEvent::new(32, self.window, self.atom(message), data);
        self.x.send_event(false, self.window, EventMask::NO_EVENT, event).unwrap();
        self.x.sync().unwrap();
    }

    fn atom(&self, name: &str) -> Atom {
        self.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }
}
