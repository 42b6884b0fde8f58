//! The store on real files and a fake clock, and `rallybox cut` on what it leaves.

mod crashes;
mod cut_store;
mod cut_video;
#[path = "../fixtures/mod.rs"]
mod fixtures;
mod hall;
mod labels;
mod rolling;
mod users_files;
