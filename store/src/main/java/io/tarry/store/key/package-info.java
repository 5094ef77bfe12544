/** The key index: which batches may hold records of a topic with a given key. A cache that the log rebuilds. */
@NullMarked
package io.tarry.store.key;

import org.jspecify.annotations.NullMarked;
