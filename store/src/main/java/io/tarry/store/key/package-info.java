/** The key index, which finds the batches of a topic that may contain a given key. It can be rebuilt from the log. */
@NullMarked
package io.tarry.store.key;

import org.jspecify.annotations.NullMarked;
