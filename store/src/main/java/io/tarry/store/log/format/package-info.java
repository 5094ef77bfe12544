/**
 * The byte layouts of frames and entries. Appending, recovery and replication all use these classes, so they cannot
 * disagree.
 */
@NullMarked
package io.tarry.store.log.format;

import org.jspecify.annotations.NullMarked;
