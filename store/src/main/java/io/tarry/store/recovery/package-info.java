/** Saves checkpoints while the store runs, and at the next start replays the log from the last of them. */
@NullMarked
package io.tarry.store.recovery;

import org.jspecify.annotations.NullMarked;
