/** Memory-mapped files, joined into one address space. The CommitLog and the ConsumeQueues each live in one. */
@NullMarked
package io.tarry.store.file;

import org.jspecify.annotations.NullMarked;
