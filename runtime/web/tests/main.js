// All tests, in one process and one browser. `cargo xtask ports` runs them.

import './compilers.js';
import './drawing.js';
import './streaming.js';
import './page.js';
