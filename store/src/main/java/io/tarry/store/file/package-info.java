/**
 * Memory-mapped files, joined into one address space. The CommitLog has one such space, and the ConsumeQueues share
 * another.
 */
@NullMarked
package io.tarry.store.file;

import org.jspecify.annotations.NullMarked;
