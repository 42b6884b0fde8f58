//! Start-up and eviction with few and with many rallies on disk. The store is written by the real writer, but for its
//! MP4 files, which are stand-ins of a few bytes.

use std::path::Path;
use std::time::{Duration, Instant};

use rallybox::geometry::Size;
use rallybox::store::{BootTime, Clip, Gop, Identity, Limits, Note, Now, Store};

const RALLIES_IN_SESSION: u32 = 80;
const EVICTIONS: usize = 400;
const START_UP_TARGET: Duration = Duration::from_secs(2);

struct Bench {
    store: Store,
    now: Now,
    rally: u32,
    blind: bool,
}

impl Bench {
    fn open(path: &Path, max_bytes: Option<u64>) -> Self {
        let identity = Identity {
            name: "Table 7".into(),
            boot: "boot".into(),
            run: rand::random(),
            zone: jiff::tz::TimeZone::UTC,
        };
        let store =
            Store::open(path, identity, Limits { max_bytes, min_free_bytes: Some(0), max_age_ms: None }).unwrap();
        Self {
            store,
            now: Now { boot: Some(BootTime { unix_ms: 1_800_000_000_000, told: false }), ..Now::default() },
            rally: 0,
            blind: false,
        }
    }

    fn film(&mut self, bytes: usize) {
        let gop = Gop { span: self.now.uptime..self.now.uptime + 12_000, frames: 360, bytes: vec![1; bytes] };
        self.now.uptime = gop.span.end;
        self.store.append(&[gop], Size::new(1280, 720), self.blind, self.now).unwrap();
    }

    fn play(&mut self) {
        self.film(100);
        self.rally += 1;
        let (start, at) = (self.now.uptime - 9000, self.now.uptime - 5000);
        self.store.note(Note::End { rally: self.rally, start, at, cut: false }, self.now).unwrap();
        let job = self.store.next_clip().unwrap().unwrap();
        std::fs::write(&job.draft, [1; 4000]).unwrap();
        self.store.finish_clip(Ok(Clip { span: start..at, bytes: 4000 })).unwrap();
        if self.rally.is_multiple_of(RALLIES_IN_SESSION) {
            self.store.note(Note::NewSession, self.now).unwrap();
            self.tidy();
        }
    }

    fn tidy(&mut self) {
        self.store.patrol(self.now).unwrap();
        while self.store.tidy().unwrap() {}
    }
}

fn main() {
    // Filling the store syncs every line, which takes minutes on a disk.
    let (filling, measuring) =
        (tempfile::tempdir_in("/dev/shm").unwrap(), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    for rallies in [1000, 50_000] {
        let (filled, path) = (filling.path().join(rallies.to_string()), measuring.path().join(rallies.to_string()));
        let mut bench = Bench::open(&filled, None);
        (0..rallies).for_each(|_| bench.play());
        bench.tidy();
        let used = bench.store.used();
        assert!(std::process::Command::new("cp").arg("-r").args([&filled, &path]).status().unwrap().success());
        rustix::fs::sync();

        let began = Instant::now();
        let mut bench = Bench::open(&path, Some(used));
        bench.film(100);
        let first_footage = began.elapsed();
        bench.tidy();
        let start_up = began.elapsed();

        // Blind footage goes after the older rallies, so each piece of it pushes out about one of them.
        bench.blind = true;
        bench.film(rallies * 300);
        let mut seconds: Vec<Duration> = (0..EVICTIONS)
            .map(|_| {
                let began = Instant::now();
                bench.film(4000);
                bench.tidy();
                began.elapsed()
            })
            .collect();
        seconds.sort();
        println!(
            "{rallies} rallies: first footage after {first_footage:.0?}, all checked after {start_up:.0?} \
             (target {START_UP_TARGET:?}); appending and evicting, median {:.2?}",
            seconds[EVICTIONS / 2]
        );
    }
}
