//! Rendered frames, labelled in the form that `teach.py` gives real ones.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use rallybox::geometry::Size;
use rallybox::sim::{Dice, Film, Hall, Match, Style, Viewpoint};

const SIZE: Size = Size::new(768, 432);
/// Far from the seeds of the demo and the tests.
const FIRST_SEED: u64 = 1_000_000;

pub fn export(count: u64, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder.join("simulated"))?;
    let mut index = std::fs::File::create(folder.join("simulated.jsonl"))?;
    let mut rgba = vec![0; 4 * SIZE.area()];
    for number in 0..count {
        let mut dice = Dice::new(FIRST_SEED + number);
        let play = Match::new(Style::random(&mut dice), 2, &mut dice);
        let hall = Hall::new(play, Viewpoint::random(&mut dice), SIZE, &mut dice);
        let mut film = Film::new(if dice.chance(0.25) { hall.with_next_table(&mut dice) } else { hall }, 30.0);
        let frame = film.frame(dice.below(film.frame_count() as usize) as u64)?;
        frame.write_rgba(&mut rgba)?;
        let file = format!("simulated/{number:05}.ppm");
        let mut ppm = format!("P6 {} {} 255\n", SIZE.width, SIZE.height).into_bytes();
        ppm.extend(rgba.chunks_exact(4).flat_map(|pixel| &pixel[..3]));
        std::fs::write(folder.join(&file), ppm)?;

        let camera = film.hall.camera;
        let boxes = film
            .hall
            .people(frame.time.as_secs() as f32)
            .map(|figure| figure.bounds(&camera).intersection(SIZE.rect()));
        let people: Vec<_> = boxes
            .filter(|rect| rect.area() > 0.0)
            .map(|rect| [&SIZE.fractions(rect.min)[..], &SIZE.fractions(rect.max), &[1.0]].concat())
            .collect();
        let tables = [camera.table_outline().0.map(|corner| SIZE.fractions(corner))];
        writeln!(
            index,
            "{}",
            serde_json::json!({"file": file, "clip": null, "camera": "simulated", "fold": 0, "tables": tables, "people": people})
        )?;
    }
    Ok(())
}
