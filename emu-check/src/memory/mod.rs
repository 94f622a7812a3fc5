//! What the checkers know about memory: who may use which bytes when, and who has.

mod line;
mod pieces;
mod regions;
mod shadow;
mod touches;

pub(crate) use self::line::{Entry, Kind, LINE, Line, Stamp};
pub(crate) use self::regions::{Lookup, Problem, Region, Regions, View};
pub(crate) use self::shadow::{PAGE, lines_of};
pub(crate) use self::touches::ROOM;
