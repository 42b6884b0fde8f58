//! Outside model calls, a frame in the steady state allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use rallybox::event::{Event, Events};
use rallybox::geometry::Size;
use rallybox::pipeline::Pipeline;
use rallybox::scene::Detector;
use rallybox::sim::{Dice, Film, Hall, Match, Style, Viewpoint};

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call is passed on to the system's allocator. The default `realloc` goes through `alloc`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + u64::from(!rallybox::model::in_call()));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn frames_allocate_nothing_through_rallies_and_clustering() {
    let mut dice = Dice::new(31);
    let mut film = Film::new(
        Hall::new(Match::new(Style::BRISK, 6, &mut dice), Viewpoint::CORNER, Size::new(960, 540), &mut dice),
        30.0,
    );
    let (mut pipeline, mut detector) = (Pipeline::new().unwrap(), Detector::new().unwrap());
    let (mut events, mut detection) = (Events::default(), None);
    assert!(ALLOCATIONS.get() > 0, "the allocator counts");
    let (mut rallies, mut sessions) = (0, 0);
    for number in 0..film.frame_count() {
        let frame = film.frame(number).unwrap();
        ALLOCATIONS.set(0);
        events.clear();
        let job = pipeline.push(&frame, detection.as_ref(), &mut events).unwrap();
        for event in events.as_slice() {
            rallies += u32::from(matches!(event, Event::End { .. }));
            sessions += u32::from(matches!(event, Event::Session { .. }));
        }
        // The first frame gives the buffers their size.
        assert!(number == 0 || ALLOCATIONS.get() == 0, "frame {number} allocated");
        detection = job.map(|job| detector.run(job).unwrap());
    }
    assert!(rallies >= 5 && sessions == 1, "{rallies} rallies, {sessions} sessions");
}
