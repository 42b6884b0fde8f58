//! `rallybox run` and `rallybox check`, through the real binary and real ptys. `board/emulated` covers the kernel's drivers.

mod camera;
mod check;
#[path = "../fixtures/mod.rs"]
mod fixtures;
mod pictures;
mod pty;
mod rig;
mod serial;
mod service;

use std::sync::LazyLock;

use fixtures::{Video, film, hall};
use rallybox::sim::{Style, Viewpoint};

static SHORT: LazyLock<Video> = LazyLock::new(|| film("live short", hall(11, 2, Style::BRISK, Viewpoint::CORNER)));
/// One rally, long enough to do something in the middle of it.
static LONG_RALLY: LazyLock<Video> =
    LazyLock::new(|| film("live long", hall(27, 1, Style { steadiness: 0.97, ..Style::BRISK }, Viewpoint::CORNER)));
