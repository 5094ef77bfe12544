/** Finds a topic's records by key, through the key index. */
@NullMarked
package io.tarry.broker.find;

import org.jspecify.annotations.NullMarked;
