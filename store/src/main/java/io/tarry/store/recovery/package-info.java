/** Saves checkpoints while the store runs, and replays the log from the last checkpoint at the next start. */
@NullMarked
package io.tarry.store.recovery;

import org.jspecify.annotations.NullMarked;
