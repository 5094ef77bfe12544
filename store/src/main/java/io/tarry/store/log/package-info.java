/** The CommitLog's bytes: frames of entries, in segments. */
@NullMarked
package io.tarry.store.log;

import org.jspecify.annotations.NullMarked;
