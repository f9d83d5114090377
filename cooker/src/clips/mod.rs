//! Makes clips small: drops the keyframes that their neighbours imply, and rounds the others to
//! the coarsest grid that moves no vertex noticeably. A pack then stores them in few bits.

mod keys;
mod tolerance;

use rayon::prelude::*;

use self::tolerance::Tolerances;
use crate::source::Source;

pub(crate) fn compress(source: &mut Source) {
    if source.table.graph.clips.is_empty() {
        return;
    }
    let tolerances = Tolerances::new(source);
    let channels = source.table.graph.clips.par_iter_mut().flat_map(|clip| &mut clip.channels);
    channels.for_each(|channel| keys::compress(channel, tolerances.of(channel)));
}
