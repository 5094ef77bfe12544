/** The write path: the one thread that appends, and the threads that allocate, flush and commit around it. */
@NullMarked
package io.tarry.store.write;

import org.jspecify.annotations.NullMarked;
